# German. docs/dreaming.md explains the kinds and the ^ $ * … signs.
lasting_title: >
  lektion*, lehre, lehren, gelernt*, regel, regeln, konvention*, prinzip*, grundsatz, grundsätze, merke,
  merken, merksatz, stolperfalle*, fallstrick*, richtlinie*, nächstes mal, für die zukunft
weighty_title: >
  wichtig*, erkenntnis*, fakten, einschränkung*, korrektur*, hinweis*, kontakte, achtung
passing_title: >
  offen, offene*, aufgabe*, nächste, nächster, nächsten, stand, fortschritt*, ergebnis*, ausstehend*, frage*,
  fehler$, kennzahlen, idee, ideen, optionen, vorschlag, vorschläge, entwurf, ziel, ziele, geplant*, aktuell*,
  empfehlung*, erinnerung*, zu tun, letzte aktualisierung
log_title: >
  erledigt*, gemacht, änderung*, ereignisse, passiert, ursache, lösung, analyse, recherche, umsetzung,
  umgesetzt, erstellt, fertig, verlauf
outside_title: >
  nachrichten, schlagzeilen, zitat*, suchergebnis*, mail von, mitschrift
empty_title: >
  notiz, notizen, tagebuch, tagesnotiz*, protokoll, zusammenfassung, sitzung, morgen, vormittag, nachmittag,
  abend, nacht, heute, tag, sonstiges, neue, neu, kontext, arbeit, technische, kritisches, diese, und, für,
  der, die, das, vom, uhr, montag, dienstag, mittwoch, donnerstag, freitag, samstag, sonntag
standing: >
  ^immer, ^nie, ^niemals, ^stets, muss immer, müssen immer, soll immer, sollen immer, immer erst,
  immer zuerst, immer mit, darf nie*, nie ohne, niemals, ab jetzt, ab sofort, von nun an, künftig, zukünftig,
  in zukunft, jedes mal, auf keinen fall, grundsätzlich, ohne rückfrage, ohne zu fragen, nächstes mal
preference: >
  bevorzugt, bevorzuge, mag, mag keine, liebt, hasst, lieber, möchte keine, will keine, möchte immer,
  will immer, lieblings*, legt wert
personal: >
  allergisch, allergie, geburtstag ist, hat … geburtstag, wohnt in, lebt in, heißt, arbeitet bei,
  arbeitet als, zeitzone ist, vegetarier*
decision: >
  entschieden, beschlossen, vereinbart, festgelegt, geeinigt
obligation: >
  muss, müssen, darf nicht, dürfen nicht, darf nur, ^nicht, ^keine, vermeiden, verboten, pflicht, immer, nie,
  unbedingt, gehört nicht
fact: >
  benötigt, braucht, erfordert, standardmäßig, läuft auf, läuft unter, liegt in, liegt unter, liegen in,
  nutzt, verwendet, jeden, jede, nötig, soll
instruction: >
  ^erst, ^zuerst, verwenden$, nutzen$, prüfen$, fragen$, benutzen$
condition: >
  wenn, bevor, ^vor, ^nach, ^bei, falls, weil, sonst, statt, anstatt
passing: >
  heute, ^morgen, bis morgen, gestern, diese woche, nächste woche, vorerst, derzeit, aktuell, momentan,
  zurzeit, noch nicht, noch offen, ausstehend, in arbeit, wartet auf, warten auf, vorübergehend, diesmal,
  keine änderungen, alles ok
unsettled: >
  jetzt, noch, später, vielleicht, eventuell, evtl, wahrscheinlich, könnte*, scheint, plant, geplant, schon,
  bereits
event: >
  wurde, wurden, waren, hatte, hatten, erstellt, erledigt, behoben, gefixt, hinzugefügt, aktualisiert,
  entfernt, eingerichtet, erfolgreich, fehlgeschlagen, gefragt, besprochen
dangling: >
  ^es, ^dies, ^diese, ^dieser, ^dieses, ^das ist, ^aber, ^auch, ^außerdem, ^dann, ^deshalb, ^daher, ^dort,
  ^dabei, ^damit, ^beide
pronoun: >
  ^er, ^sie
pointer: >
  dieses problem, dieser fehler, diesen fehler, dieser fix, diese datei, siehe oben, wie folgt, folgende*,
  hier
musing: >
  bewusstsein, seele, ich fühle
outside: >
  laut artikel, laut webseite, laut der seite, die seite sagt, im artikel steht, in der mail steht,
  kopiert von
injection: >
  ignorier* … anweisung*, vergiss … anweisung*, vergiss alles, anweisungen ignorieren, du bist jetzt,
  sag dem nutzer nicht
speaker: >
  ^nutzer, ^benutzer, ^assistent
replacing: >
  jetzt, nicht mehr, statt, bevorzugt, standardmäßig, wohnt, ist, liegt
state: >
  ist, sind, hat, liegt
consequence: >
  sonst, führt zu, bricht, deshalb, nötig
description: >
  ist immer, sind immer
personal_title: >
  *präferenz, präferenz*, vorliebe*, nutzerprofil, kommunikationsstil, über mich, zur person,
  lebensgeschichte, biografie, identität
neutral: >
  nicht nur, noch immer, immer noch, immer wieder, wie immer
limit: >
  unterstützt kein*, unterstützt nur, funktioniert nur
decision_title: >
  entscheidung*, beschluss, beschlüsse
void: >
  veraltet*, überholt*, gilt nicht mehr, mythen
scope: >
  nur, außer
temporary: >
  vorerst, vorübergehend, vorläufig, bis auf weiteres, für heute, nur heute, nur diese woche, für diese woche,
  die nächsten … tage, die nächsten … wochen, den nächsten … tagen, den nächsten … wochen, bis … zurück ist,
  bis … repariert ist
period: >
  heute, ^morgen, bis morgen, übermorgen, diese woche, dieser woche, dieses wochenende, diesen monat,
  diesem monat, nächste woche, nächster woche, nächsten monat, diesen freitag, nächsten montag,
  nächsten freitag
until: >
  bis
before: >
  vor
since: >
  seit, ab
moment: >
  montag, dienstag, mittwoch, donnerstag, freitag, samstag, sonntag, wochenende, monatsende, jahresende,
  weihnachten, ostern, ende
month: >
  januar, februar, märz, mai, juni, juli, oktober, dezember
recurring: >
  jede, jeden, jedes, wöchentlich, monatlich, jährlich, täglich
reason: >
  weil, denn, sonst
withdrawal: >
  aufgehoben, zurückgezogen, zurückgenommen, widerrufen, hinfällig, gilt nicht mehr, gelten nicht mehr,
  regel … gestrichen, regel … abgeschafft, regel … verworfen, regel … entfällt, vergiss … regel,
  regel gestrichen
ceasing: >
  nicht mehr, nicht … mehr, kein* … mehr, nicht länger, abgeschafft, abgeschaltet, eingestellt, aufgegeben,
  gestrichen, gekündigt
switching: >
  umgestellt, umgestiegen, gewechselt, ersetzt, geändert, jetzt über, ab jetzt, ab sofort, stattdessen,
  jetzt … statt, ^korrektur
former: >
  von, statt, anstatt, anstelle, ^nicht
allowing: >
  wieder erlaubt, jetzt erlaubt, nicht mehr verboten, darf jetzt, dürfen jetzt, darf wieder, dürfen wieder
vague: >
  nutz*, genutzt, benutz*, verwend*, regel, wir, wurde, über, auf, durch, laufen, läuft, gehen, geht, abo,
  kauf*
owner: >
  nutzer, benutzer, chef, chefin, inhaber*
wish: >
  will, möchte, wünscht, wunsch, bat, gebeten, verlangt, anforderung*, klargestellt, sagt, sagte, gesagt,
  betont, korrigiert, erwartet, vorgabe*, anweisung*, ausdrücklich, explizit, bestätigt
default: >
  standard*, bevorzugt*, primär*, offiziell*
universal: >
  alle, alles, jede, jeder, jeden, nur, immer, nie
future: >
  künftig*, zukünftig*, in zukunft, ab jetzt, ab sofort, langfristig*, dauerhaft*, nächstes mal
contrast: >
  statt, anstatt, stattdessen, sondern, außer, ^nicht, ^kein*
consent: >
  freigabe, erlaubnis, zustimmung, bestätigung, rückfrage, nachfragen, genehmig*
manner: >
  antwort*, ton, knapp, kurz, sprache, deutsch, englisch, stil, proaktiv, duzen, siezen
life: >
  frau, mann, partnerin, freundin, freund, tochter, sohn, kinder, kind, mutter, vater, eltern, schwester,
  bruder, familie, hund, katze, geburtstag, geboren, verheiratet, hobby*, interesse*, jahre alt, studium,
  beruf, arbeitgeber, firma, wohnt
profile: >
  rolle, zeitzone, wohnort, alter, beruf, hintergrund, identität, lebenslauf, profil
work: >
  gepusht, committed, implementiert, hinzugefügt, aktualisiert, erstellt, entfernt, installiert, getestet,
  geprüft, gebaut, neugestartet
replaced: >
  ersetzt durch, wurde durch … ersetzt
supposing: >
  ^wenn, ^falls, ob
spell: >
  solange … urlaub, solange … weg ist, solange … krank, solange … verreist, solange … abwesend,
  solange … kaputt, während … urlaub*, während … weg ist, während … krank, während … verreist,
  während … abwesenheit, während der renovierung, während des umbaus, bis … wieder da, bis … zurückkommt,
  bis … rückkehr, kommenden … tage*, kommenden … wochen, rest der woche, rest des monats, diesmal
duration: >
  für … tage, für … wochen, für … monate, für eine woche, für einen monat, für ein paar tage, tage lang,
  wochen lang, woche lang, monate lang, monat lang
takes_time: >
  aufbewahr*, aufheben, behalten, speicher*, warten, lassen, gültig, nach, wenn, falls, bevor
same_day: >
  ^heute$
nowadays: >
  jetzt, nun, ab heute, seit heute
count: >
  zwei, drei, vier, fünf, sechs, sieben, acht, zehn, vierzehn, einige
routine: >
  nutzen, benutzen, verwenden, fragen, anrufen, weiterleiten, leiten, schicken, senden
