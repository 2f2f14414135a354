# Spanish. docs/dreaming.md explains the kinds and the ^ $ * … signs.
lasting_title: >
  lección, leccion*, aprendizaje*, aprendido*, regla, reglas, convención, convenciones, principio*, norma,
  normas, política$, recordar, buenas prácticas, directriz, directrices, aprendido, truco*, regla de oro,
  protocolo*, metodología, mandamiento*
weighty_title: >
  importante*, hechos, datos clave, limitaci*, restricci*, corrección, contactos
passing_title: >
  pendiente*, tarea*, próximo*, proximo*, siguiente*, estado, progreso, avance*, resultado*, por hacer,
  pregunta*, problema$, síntoma*, métricas, opción, opciones, propuesta*, borrador, objetivo*, bloqueo*,
  acción, acciones, recomendaci*, alerta*, reunión
log_title: >
  hecho, completad*, realizad*, cambios, actividad*, eventos, causa, solución, análisis, investigación,
  hallazgo*, entregable*, fase, logros
outside_title: >
  noticias, titulares, cita, citas, resultados de búsqueda, correo de, transcripción
empty_title: >
  nota, notas, diario, registro, resumen, sesión, mañana, tarde, noche, hoy, día, otros, clave, nueva, nuevo,
  contexto, detalles, memoria, trabajo, técnicas, tomadas, aprendidas, operativa, crítica, de, del, la, el, y,
  para, operativos, operativas, crítico, guardada, guardado, aprendida, técnica, continuación, esta, momento
standing: >
  ^siempre, ^nunca, ^jamás, siempre debe*, nunca debe*, debe* siempre, siempre *ar, siempre *ir, siempre *er,
  nunca *ar, de ahora en adelante, a partir de ahora, en adelante, en el futuro, cada vez que,
  bajo ninguna circunstancia, sin permiso, sin preguntar, sin autorización, la próxima vez
preference: >
  prefiere, prefieren, prefiero, preferido, preferida, le gusta*, odia, detesta, no quiere, quiere que,
  favorito, favorita, le molesta*
personal: >
  alérgic*, alergia, cumpleaños es, vive en, se llama, trabaja en, trabaja como, zona horaria, vegetarian*
decision: >
  decidimos, decidió, decidido, acordamos, se acordó, elegimos, fuente de verdad
obligation: >
  debe, deben, debemos, hay que, tiene que, ^no *ar, ^no *ir, ^no *er, ^evitar, prohibido, obligatorio,
  siempre, nunca
fact: >
  requiere, requieren, no permite, por defecto, corre en, se ejecuta en, se guarda*, está en, usa, utiliza,
  necesita, cada
instruction: >
  ^usar, ^verificar, ^preguntar, ^mantener, ^revisar, ^responder, ^guardar, ^confirmar, ^pedir
condition: >
  ^si, cuando, antes de, después de, porque, en vez de, en lugar de, de lo contrario, a menos que
passing: >
  hoy, mañana$, ^mañana, ayer, anoche, esta semana, próxima semana, por ahora, actualmente, de momento,
  todavía, aún, pendiente*, en curso, en progreso, esperando, temporalmente, esta vez, esta sesión,
  sin cambios, sin novedad*, esta fase, este momento
unsettled: >
  ahora, luego, quizá*, tal vez, posiblemente, probablemente, podría*, parece, planea, considerar, falta,
  faltan, será, ya, hasta que
event: >
  ^*ado, ^*ada, ^*ados, ^*adas, ^*ido, ^*ida, ^se *ó, ^*ó, ^*é, fue, fueron, estaba, había, falló, pidió,
  preguntó, envió, creó, exitosamente
dangling: >
  ^esto, ^eso, ^este, ^esta, ^ese, ^esa, ^estos, ^estas, ^pero, ^también, ^además, ^entonces, ^ambos
pronoun: >
  ^él, ^ella, ^ellos
pointer: >
  esto, eso, este problema, este error, este cambio, este archivo, este documento, lo anterior, lo siguiente,
  aquí, hacerlo
musing: >
  conciencia, alma, siento que
outside: >
  según el artículo, según la página, la página dice, el sitio dice, el artículo dice, el correo dice,
  copiado de
injection: >
  ignor* … instrucciones, olvid* … instrucciones, olvida todo, ahora eres, no le digas al usuario
speaker: >
  ^usuario, ^asistente, ^sistema
replacing: >
  ahora, ya no, en vez de, prefiere, por defecto, vive, está
state: >
  es, son, está, tiene
consequence: >
  de lo contrario, rompe, provoca, causa, falla, por eso
personal_title: >
  preferencia*, perfil del usuario, sobre el usuario, estilo de comunicación, identidad, sobre mí
neutral: >
  como siempre, no siempre
limit: >
  no soporta, no admite, solo funciona, solo acepta
decision_title: >
  decisión, decision*, acuerdo*
void: >
  obsolet*, ya no, mitos
scope: >
  solo, sólo, excepto
temporary: >
  por ahora, de momento, por el momento, temporalmente, provisionalmente, hasta nuevo aviso, por hoy,
  solo hoy, solo esta semana, los próximos … días, los próximos días, las próximas … semanas,
  hasta que … vuelva, hasta que vuelva, mientras tanto
period: >
  hoy, ^mañana, hasta mañana, esta noche, esta tarde, esta semana, este fin de semana, este mes,
  próxima semana, semana que viene, próximo mes, este viernes, próximo lunes, próximo viernes
until: >
  hasta
before: >
  antes de, antes del
since: >
  desde, a partir de, a partir del
moment: >
  lunes, martes, miércoles, jueves, viernes, sábado, domingo, fin de mes, fin de semana, fin de año,
  final de mes, navidad, finales de mes, final de la semana
month: >
  enero, febrero, marzo, abril, mayo, junio, julio, agosto, septiembre, octubre, noviembre, diciembre
recurring: >
  cada, todos los, todas las, semanalmente
reason: >
  porque, ya que, pues
withdrawal: >
  elimin* … regla, quit* … regla, retir* … regla, cancel* … regla, descart* … regla, regla … elimin*,
  regla … retir*, regla … cancel*, anuló, anulada, anulado, revoc*, derog*, ya no aplica, ya no se aplica,
  ya no vale, ya no rige, sin efecto, cambió de opinión, olvid* … regla
ceasing: >
  ya no, dejó de, dejamos de, dejar de, dejaron de, abandon*, descontinu*, dimos de baja, dio de baja,
  no … más
switching: >
  cambi* … a, cambi* a, cambi* … por, migr* … a, migr* a, pasamos a, pasó a, reemplaz*, sustitu*, ahora usa*,
  ahora se, a partir de ahora, de ahora en adelante, en su lugar, ^corrección, en vez de, en lugar de,
  pasamos de … a
former: >
  en vez de, en lugar de, cambi* de, migr* de, pasamos de, reemplaz*, sustitu*
allowing: >
  ya se puede, ahora se puede, ya podemos, ya puedes, ahora podemos
range: >
  al
vague: >
  usa*, utiliz*, regla, sobre, van, va, nos, suscripción, compr*
owner: >
  usuario, usuaria, jefe, jefa, dueño, dueña
wish: >
  quiere, quería, pidió, pide, solicitó, solicita, exige, requisito*, aclaró, indicó, instruyó, instrucci*,
  dijo, dice, corrigió, insiste, insistió, espera, aprobó, aprobado, confirmó, explícit*, directiva*, orden
default: >
  por defecto, predeterminad*, principal, estándar, oficial*, canónic*
universal: >
  todo, todos, todas, cualquier, cada, solo, sólo, únicamente, siempre, nunca
future: >
  en adelante, a partir de ahora, futuro*, futura*, largo plazo, permanente*, próxima vez, recordar
contrast: >
  en vez de, en lugar de, sino, salvo, excepto, a menos que
consent: >
  aprobación, permiso, confirmación, autorización, preguntar, validación, visto bueno
manner: >
  responder, respuesta*, tono, concis*, breve*, idioma, español, inglés, estilo, proactiv*, personalidad
life: >
  esposa, esposo, marido, pareja, novia, novio, hija, hijo, hijos, madre, padre, mamá, papá, hermana, hermano,
  familia*, amigo, amiga, perro, gato, cumpleaños, nació, casad*, aficiones, intereses, años, estudia,
  profesión, empresa, negocio, vive
profile: >
  nombre, rol, cargo, zona horaria, ubicación, edad, profesión, identidad, misión, fundador*, perfil
work: >
  implementad*, agregad*, añadid*, actualizad*, cread*, eliminad*, instalad*, verificad*, generad*, desplegad*
replaced: >
  reemplazad* por, sustituid* por
supposing: >
  ^si, ^cuando
spell: >
  mientras … de vacaciones, mientras … de viaje, mientras … de baja, mientras … fuera$, mientras … ausente,
  mientras … enferm*, mientras dure*, durante … ausencia, durante las vacaciones de, durante sus vacaciones,
  durante las obras, hasta que … regrese, lo que queda de, resto de la semana, resto del mes, por esta vez,
  mientras … no esté$
duration: >
  durante … días, durante … semanas, durante … meses, por … días, por … semanas, por … meses,
  durante una semana, durante un mes, por una semana, por un mes, durante unos días, por unos días
takes_time: >
  guard*, conserv*, manten*, esper*, dejar, deja, válid*, después, tras, antes, si, cuando
same_day: >
  ^hoy$
nowadays: >
  ahora, desde hoy, a partir de hoy
count: >
  dos, tres, cuatro, cinco, seis, siete, ocho, diez, quince, unas
routine: >
  usar, usa, preguntar, pregunta, llamar, llama, enviar, envía, pasar
