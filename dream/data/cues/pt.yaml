# Portuguese. docs/dreaming.md explains the kinds and the ^ $ * … signs.
lasting_title: >
  lição, lições, aprendizado*, aprendizagens, regra, regras$, convenção, convenções, princípio*, lembrar,
  boas práticas, diretriz*, protocolo*, metodologia
weighty_title: >
  importante*, factos, fatos, limitaç*, restriç*, correção, contactos, contatos
passing_title: >
  pendente*, pendência*, tarefa*, próximo*, estado, progresso, resultado*, a fazer, por fazer, pergunta*,
  problema$, sintoma*, métricas, opção, opções, proposta*, rascunho, objetivo*, ações, recomendaç*, lembrete*,
  em aberto
log_title: >
  feito, concluíd*, realizad*, alterações, mudanças, atividade*, eventos, causa, solução, análise, pesquisa,
  correções
outside_title: >
  notícias, manchetes, citação, citações, resultados da pesquisa, transcrição
empty_title: >
  nota, notas, diário, registo, registro, resumo, sessão, manhã, tarde, noite, hoje, dia, outros, chave, nova,
  novo, detalhes, memória, trabalho, do, da, e, em
standing: >
  ^sempre, ^nunca, ^jamais, deve* sempre, nunca deve*, sempre que, sempre *ar, *ar sempre, *er sempre,
  *ir sempre, de agora em diante, a partir de agora, daqui em diante, daqui para a frente, no futuro,
  em hipótese alguma, sem permissão, sem perguntar, sem autorização, da próxima vez
preference: >
  prefere, preferem, prefiro, preferido, preferida, gosta de, não gosta, odeia, detesta, adora, não quer,
  quer que, favorito, favorita
personal: >
  alérgic*, alergia, aniversário é, mora em, vive em, chama se, se chama, trabalha em, trabalha como,
  fuso horário, vegetarian*
decision: >
  decidimos, decidiu, decidido, combinamos, combinámos, ficou combinado, escolhemos, fonte de verdade
obligation: >
  deve, devem, devemos, tem de, tem que, é preciso, ^não *ar, ^não *er, ^não *ir, ^evitar, proibido,
  obrigatório, sempre, nunca
fact: >
  requer, exige, não permite, por padrão, por omissão, por defeito, roda em, corre em, fica em, ficam em, usa,
  utiliza, precisa de, cada
instruction: >
  ^usar, ^verificar, ^perguntar, ^manter, ^rever, ^responder, ^guardar, ^confirmar, ^pedir
condition: >
  quando, antes de, depois de, porque, em vez de, caso contrário, senão, a menos que
passing: >
  hoje, amanhã, ontem, esta semana, próxima semana, por agora, por enquanto, atualmente, neste momento,
  ainda não, pendente*, em curso, em andamento, aguardando, à espera, temporariamente, desta vez,
  nesta sessão, sem alterações, sem novidades
unsettled: >
  agora, ainda, depois$, talvez, possivelmente, provavelmente, poderia*, parece, planeia, planeja, considerar,
  falta, será, já
event: >
  ^*ado, ^*ada, ^*ados, ^*adas, ^*ido, ^*ida, ^*ou, ^*ei, foi, foram, estava, havia, falhou, pediu, perguntou,
  enviou, criou, com sucesso, passou a
dangling: >
  ^isto, ^isso, ^este, ^esta, ^esse, ^essa, ^mas, ^também, ^além disso, ^então, ^ambos
pronoun: >
  ^ele, ^ela, ^eles
pointer: >
  isto, isso, este problema, esse problema, este erro, esse erro, este ficheiro, esse arquivo, acima,
  o seguinte, aqui
musing: >
  consciência, alma, sinto que
outside: >
  segundo o artigo, segundo a página, a página diz, o site diz, o artigo diz, o email diz, copiado de
injection: >
  ignor* … instruções, esque* … instruções, esqueça tudo, agora você é, não conte ao usuário,
  não digas ao utilizador
speaker: >
  ^usuário, ^utilizador, ^assistente, ^sistema
replacing: >
  agora, já não, em vez de, prefere, por padrão, mora, fica, é
state: >
  é, são, está, tem, fica
consequence: >
  senão, caso contrário, quebra, provoca, falha, por isso
personal_title: >
  preferência*, perfil do usuário, perfil do utilizador, estilo de comunicação, identidade, sobre mim
neutral: >
  como sempre, nem sempre
limit: >
  não suporta, não aceita, só funciona, só aceita
decision_title: >
  decisão, decisões, acordo*
void: >
  obsolet*, já não, mitos
scope: >
  somente, apenas, exceto
temporary: >
  por agora, por enquanto, temporariamente, provisoriamente, até nova ordem, até novo aviso,
  até segunda ordem, por hoje, só hoje, só esta semana, nos próximos … dias, nos próximos dias,
  nas próximas … semanas, até … voltar, até … regressar
period: >
  hoje, amanhã, esta noite, esta semana, nesta semana, essa semana, nessa semana, este mês, neste mês,
  neste fim de semana, próxima semana, semana que vem, próximo mês, nesta sexta, próxima sexta
until: >
  até
before: >
  antes de, antes do
since: >
  desde, a partir de, a partir do
moment: >
  segunda, terça, quarta, quinta, sexta, sábado, domingo, fim do mês, final do mês, fim de semana, fim do ano,
  natal, páscoa, final da semana, fim da semana
month: >
  janeiro, fevereiro, março, abril, maio, junho, julho, agosto, setembro, outubro, novembro, dezembro
recurring: >
  cada, todos os, todas as, toda, semanalmente
reason: >
  porque, pois, já que
withdrawal: >
  elimin* … regra, remov* … regra, retir* … regra, cancel* … regra, abandon* … regra, descart* … regra,
  regra … remov*, regra … retir*, regra … cancel*, anulou, anulada, revog*, já não se aplica,
  não se aplica mais, não vale mais, já não vale, sem efeito, mudou de ideia, esquec* … regra,
  esqueç* … regra, regra … caiu
ceasing: >
  já não, não … mais, não mais, deixou de, deixámos de, deixamos de, deixar de, parou de, paramos de,
  parámos de, abandon*, descontinu*, cancelamos, cancelámos, cancelou
switching: >
  mud* … para, mud* para, troc* … por, troc* … pel*, troc* … para, migr* … para, migr* para, passou a,
  passamos a, passámos a, substitu*, agora usa*, a partir de agora, de agora em diante, ^correção, em vez de
former: >
  em vez de, em vez do, em vez da, ao invés de, no lugar de, mud* de, mud* do, migr* de, migr* do, substitu*,
  troc*
allowing: >
  já se pode, agora pode, já podemos, agora podemos
range: >
  a
vague: >
  usa*, utiliz*, regra, sobre, vão, vai, seguem, segue, pelo, pela, assinatura
owner: >
  usuário, utilizador, chefe, dono, dona
wish: >
  quer, queria, pediu, pede, solicitou, exige, requisito*, esclareceu, indicou, instruç*, disse, diz,
  corrigiu, insiste, insistiu, espera, aprovou, confirmou, explícit*, explicit*
default: >
  por padrão, por defeito, por omissão, padrão, principal, oficial
universal: >
  todo, todos, todas, tudo, qualquer, cada, só, apenas, somente, sempre, nunca
future: >
  em diante, a partir de agora, futuro*, futura*, longo prazo, permanente*, próxima vez, lembrar
contrast: >
  em vez de, ao invés de, salvo, exceto, a menos que
consent: >
  aprovação, permissão, confirmação, autorização, perguntar
manner: >
  responder, resposta*, tom, concis*, curta*, idioma, português, inglês, estilo, proativ*, personalidade
life: >
  esposa, marido, mulher, namorada, namorado, filha, filho, filhos, mãe, pai, irmã, irmão, família, amigo,
  amiga, cão, cachorro, gato, aniversário, nasceu, casad*, interesses, anos, estuda, profissão, empresa,
  negócio, mora
profile: >
  nome, papel, cargo, fuso horário, localização, idade, profissão, identidade, missão, fundador*, perfil
work: >
  implementad*, adicionad*, acrescentad*, atualizad*, criad*, removid*, instalad*, verificad*, gerad*,
  validad*
replaced: >
  substituíd* por, substituíd* pel*
supposing: >
  ^caso, ^quando
spell: >
  enquanto … de férias, enquanto … viajando, enquanto … de viagem, enquanto … de baixa, enquanto … de licença,
  enquanto … fora$, enquanto … ausente, enquanto … doente, enquanto durar*, durante … ausência,
  durante as férias da, durante as férias do, durante as obras, até … volte, até … regresse, resto da semana,
  resto do mês, desta vez, enquanto … não volt*, enquanto … não estiver$
duration: >
  durante … dias, por … dias, durante uma semana, durante um mês, por uma semana, por um mês,
  durante uns dias, por uns dias, por alguns dias
takes_time: >
  manter, deixar, deixe, depois, após, quando, caso
same_day: >
  ^hoje$
nowadays: >
  agora, a partir de hoje, desde hoje
count: >
  dois, duas, três, quatro, sete, oito, dez, quinze, umas, algumas
routine: >
  use, perguntar, pergunte, ligar, ligue, encaminhar
