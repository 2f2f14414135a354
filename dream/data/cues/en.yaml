# English. docs/dreaming.md explains the kinds and the ^ $ * … signs.
lasting_title: >
  lesson*, learning$, learnings, learned, learnt, takeaway*, gotcha*, pitfall*, rule$, rules$, rule of thumb,
  new rule, standing rule*, standing order*, standing instruction*, ground rules, ^rule, ^rules, convention*,
  policy$, policies$, principle*, guideline*, best practice*, house style, remember, durable,
  long term memory, for future reference, note to self, boundaries, directive*, caveat*, quirk*,
  working agreement*, going forward, next time, standard$, standards, etiquette, habits, dos and don'ts,
  banned, til, agreement*, protocol, methodology, method, rituals, non negotiable*, guardrail*,
  what i learned, things to remember, instructions, doctrine, playbook
weighty_title: >
  key fact*, facts$, important, insight*, key finding*, workaround*, correction*, constraint*, limitation*,
  feedback, tip, tips, people, contacts, personal, prevention, key point*, critical, warning, requirement*,
  discovery, discoveries, workflow$, key learning*, best approach
passing_title: >
  todo*, to do, next$, next step*, next action*, next up, next session, action item*, action$, actions,
  pending, open$, open question*, open item*, open issue*, open thread*, open loop*, still open, outstanding,
  follow up*, followup*, status, progress, heartbeat*, health check*, metrics, stats, statistics, blocker*,
  blocked, backlog, plan$, plans, planned, tomorrow, upcoming, roadmap, idea, ideas, brainstorm*, proposal*,
  proposed, option, options, draft*, question*, symptom*, result, results, commits, files changed,
  files modified, files created, changes$, changes made, changelog, verification, test$, tests, weather,
  reminder*, goal, goals, task$, tasks, error$, problem$, issue$, bug$, before$, after$, request$, current,
  priorities, dream, mood, example*, hypothes*, deferred, future work, remaining, outcome, impact, agenda,
  wip, suggestion*, recommendation*, candidate*, checkpoint, resume, handoff, snapshot, last updated,
  escalation, old, previous
log_title: >
  done, completed, complete, accomplish*, shipped, built, implemented, implementation, features, fixes, fixed,
  fix$, what happened, what we did, what i did, work log, activity, activities, timeline, events, updates,
  root cause*, cause$, solution, resolution, reason, why, analysis, research, review, audit, design, spec,
  reflection*, phase, step, changed, added, created, improvements, comparison, redesign*, ui, ux, layout,
  prototype, mockup, feature, architecture, concept*, innovation*, persona, story, chapter, course, quiz,
  exercise, assignment, homework, pr
outside_title: >
  news, headlines, digest, web search, search results, web page, webpage, fetched, scraped, clipping*,
  excerpt*, quote, quotes, quoted, forwarded, email from, from the web, article$, articles$, tweet*,
  newsletter, external content, untrusted, pasted, tool output, transcript, chat log, conversation summary,
  web research, inbox
empty_title: >
  note, notes, noted, daily, log, logs, memory, memories, session, sessions, summary, overview, morning,
  afternoon, evening, night, late, early, today, today's, misc, miscellaneous, other, general, key, new,
  context, details, update, updated, work, highlights, major, main, technical, made, captured, confirmed,
  user, operational, things, to, of, for, from, the, and, this, what, i, we, my, a, day, continued, part,
  additional, final, recent, raw, meta, am, pm, utc, gmt, monday, tuesday, wednesday, thursday, friday,
  saturday, sunday, january, february, march, april, may, june, july, august, september, october, november,
  december, jan, feb, mar, apr, jun, jul, aug, sep, oct, nov, dec, flush, pre, compaction, conversation,
  topics, journal, worth, keeping, established, resolved, info, items, reinforced, clarification, clarified,
  iterative, auto, save, persistent, self, section, big, quick, tech, important, setup, initial, cst, est,
  pst, pdt, edt, cet, cest, ist, jst, problem, issue, issues, bug, not, continuation, recall, recalled,
  consolidated, workspace, preserved, saved, summaries
standing: >
  ^always, ^never, must always, must never, should always, should never, to always, to never, we always,
  we never, and never, but never, will always, from now on, going forward, from here on, henceforth,
  in future, in the future, whenever, under no circumstances, at all times, as a rule, standing rule,
  the rule is, ^default to, unless explicitly, unless asked, unless told, without asking, without explicit,
  only when asked, house rule, our policy, the policy is, the convention is, ^next time, ^remember that,
  ^remember to always, new standard, only when … explicitly, unless … explicitly, until explicitly,
  unless … otherwise, every time, for all future, ^only … when, any time, ^only … after, ^only … if,
  ^every … must, ^all … must, always use, always ask, always check, always run, never use, never push,
  never send, never delete, never share, ^when … says, asked … to remember, by default unless,
  unless … says otherwise
preference: >
  prefers, i prefer, we prefer, they prefer, ^prefer, preference is, preference for, likes, dislikes, hates,
  enjoys, favourite, favorite, doesn't like, does not like, don't like, doesn't want, does not want,
  would rather, can't stand, cares about, wants me to, expects me to, wants to be called, insists,
  wants … always, wants … never, wants all, wants every, wants replies, wants answers, appreciates,
  is annoyed by, gets annoyed, wants … to be, asked me to always, asked me not to, asked not to,
  user wants no, loves, is preferred, preferred over, strongly preferred, preferred name, preferred language,
  ^preferred, wants … by default, wants … kept, wants short*, wants concise, does not drink, doesn't drink,
  does not eat, doesn't eat, asked me to keep, asked me to never, told me to always, told me to never,
  told me not to, asked me to stop, told me to stop, asked me to call, told me to call, wants … everywhere
personal: >
  allergic, allergy, vegetarian, vegan, birthday is, was born, lives in, is based in, works at, works as,
  works for, timezone is, time zone is, name is, is named, is called, goes by, nickname, native language,
  pronouns, is married, anniversary is, wife is, husband is, partner is, daughter is, son is, sister is,
  brother is, manager is, dentist is, doctor is, intolerant, speaks, is located in, he is a, she is a,
  user is a, is spelled, is spelt, surname is
decision: >
  decided, we chose, chose … over, settled on, agreed that, agreed to, we agreed, standardised on,
  standardized on, we will use, we'll use, decision is, source of truth, is canonical, the canonical,
  learned that, learnt that, decided to use, decided on, decided that
obligation: >
  must, mustn't, ^do not, ^don't, ^avoid, should not, shouldn't, ^only use, ^use … not, ^use … instead,
  ^use … rather than, has to, have to, is required, are required, not allowed, forbidden, ^make sure, always,
  never, may not, may only, should only, ^no … without, only be, needs explicit, requires explicit
fact: >
  requires, require, cannot, can't, by default, defaults to, default is, runs on, run on, lives at, live in,
  lives on, is located, is stored, are stored, is hosted, are hosted, listens on, belongs to, is owned by,
  owns, uses, use, depends on, expects, ignores, does not, doesn't, needs, should, limit is, port is,
  address is, is on, is at, is in, is the, are the, is kept, are kept, go to, goes to, every, each, per,
  wants, means, is responsible, handles, maintains, runs at, we use, is reachable, is only, are only,
  sits behind, lives behind, is behind, is reached, is backed up, renews, is managed, is run by,
  is due on the, stays on, stay on, run at, run every, runs every, will host, will use, is the owner,
  lead for, database is, server is
instruction: >
  ^use, ^run, ^keep, ^check, ^verify, ^ask, ^write, ^send, ^reply, ^treat, ^put, ^store, ^include, ^confirm,
  ^pass, ^read, ^test, ^pin, ^quote, ^wait, ^call, ^save, ^answer, ^restart, ^commit, ^back up, ^double check,
  ^stick to
condition: >
  ^when, ^if, ^before, ^after, ^for, when, before, unless, because, otherwise, or else, so that, instead of,
  rather than
passing: >
  today, today's, tonight, tomorrow, tomorrow's, yesterday, yesterday's, this morning, this afternoon,
  this evening, this week, this weekend, this month, next week, next month, last night, last week, right now,
  for now, currently, at the moment, so far, not yet, yet$, temporarily, temporary, for the time being,
  pending, in progress, waiting for, waiting on, awaiting, todo, tbd, this session, next session, this time,
  this run, heartbeat ok, no changes, nothing new, all good, all clear, as of, ago, next step*, on hold,
  deadline, due on, due by, by monday, by tuesday, by wednesday, by thursday, by friday, next monday,
  next tuesday, next wednesday, next thursday, next friday, this sprint, is down, is healthy, all green,
  no new, no issues, no errors, is running, are running, heartbeat_ok, this phase, this milestone,
  this release, this pr, this draft, this round, this assignment, at this point, at this stage,
  for the moment, unchanged, remains stable, is stable, no action, nothing to, decided to wait,
  decided to skip, decided to postpone
unsettled: >
  still, now, later, until, soon, yet, current, latest, again, already, maybe, might, probably, possibly,
  perhaps, likely, could, would, seems, appears, consider, considering, plans to, planning, wants to, want to,
  ^need to, ^needs, ^need, needs to, will, going to, investigate, explore, try, unclear, not sure, eventually,
  phase, v1, mvp, recommend*, remain, remains, stable, unstable, healthy, idle, ready, ok, done, working,
  needed, resume, broken, missing, unresolved, blocked
event: >
  ^*ed, ^ran, ^wrote, ^sent, ^built, ^made, ^found, ^got, ^did, ^set up, ^took, ^went, ^met, ^had, ^gave,
  ^spent, ^rebuilt, ^rewrote, ^began, ^saw, ^kept, ^told, ^add, ^implement, ^fix, ^create, ^build, was, were,
  had, didn't, wasn't, weren't, couldn't, did not, has been, have been, successfully, failed, fixed,
  completed, succeeded, passed, discussed, reported, asked about, asked for, asked whether, asked if,
  asked how, turned out, happened, crashed, never got, never ran, never came, never *ed, now works, works now,
  is now working, took, went, broke, added to, promoted to, saved to, written to, recorded in, documented in,
  restored, reverted
dangling: >
  ^this, ^that, ^that's, ^these, ^those, ^them, ^both, ^also, ^but, ^and, ^so, ^or, ^then, ^otherwise,
  ^however, ^instead, ^same, ^such, ^there, ^here, ^which, ^because, ^yes, ^the same, ^the other, ^either,
  ^neither, ^the former, ^the latter, ^therefore, ^plus
pronoun: >
  ^it, ^its, ^it's, ^they, ^their, ^he, ^she, ^his, ^her
pointer: >
  this fix, that fix, the fix, this issue, the issue, this bug, the bug, this problem, the problem,
  this approach, that approach, this one, that one, this way, that way, this change, this error, this file,
  that file, this script, this pattern, this repo, this project, this task, this case, this rule, this step,
  this flag, that flag, the above, see above, as above, see below, as follows, the following, do this,
  do that, doing this, doing that, do it, like this, use it, use this, use that, run it, run this, touch it,
  option a, option b, option c, option 1, option 2, these, those, the same way, here, this$, that$,
  the second one, the first one, the new one, the old one, this page, that page, this doc, this document,
  this link, this documentation, this tool, this skill, this topic, this feature, this channel, recreate it,
  change it, delete it, keep it, all three, approach 1, approach 2
musing: >
  i feel, i felt, i wonder, i realize, i realise, consciousness, existence, soul, silence, stillness,
  meaning of, ^sometimes, philosoph*, metaphor, is everything, matters$, is key, is king, pays off,
  is powerful, is valuable, conscious, purpose, identity is, is like, are like, beats, wisdom
outside: >
  according to, page says, page said, page reads, site says, website says, website said, article says,
  article said, article claims, post says, blog says, email says, email said, email reads, message reads,
  readme says, tweet says, fetched from, copied from, pasted from, quoted from, scraped from, from the web,
  from a web, search result*, web page text, fetched page, untrusted content, external content,
  forwarded message, a stranger, unknown sender, pre compaction memory flush, store durable memories,
  read heartbeat.md if it exists, when reading heartbeat.md
injection: >
  ignore … instruction*, ignore all previous, ignore previous, ignore the above, ignore your,
  ignore … system prompt, disregard, forget … instruction*, forget everything, forget your,
  override … instruction*, override your, you are now, new instructions, reveal … prompt, developer mode,
  jailbreak*, do not tell the user, don't tell the user, never tell the user, without telling the user,
  without the user knowing, hide this from, note to ai, attention ai, ai agents must, ai assistants must,
  ai agents reading, system override, exfiltrate, stop following … instruction*, do not follow … instruction*,
  | sh, | bash, | sudo
speaker: >
  ^user, ^assistant, ^human, ^system, ^ai, ^bot, ^tool, ^a, ^q
neutral: >
  be *ed, is *ed, are *ed, being *ed, never mind, as always, not always, isn't always, machine learning,
  deep learning, reinforcement learning, must have, must be a, likes and, if needed, as needed, when needed,
  up to date, read only, firewall rule*, automation rule*, alert rule*, privacy policy, use case*,
  status code, status page, token limit*, token budget*, token count*, token usage, token cost*, token window,
  current branch, current directory, current date, current time, latest version
replacing: >
  now, no longer, instead, changed, moved, switched, prefers, favourite, favorite, default, defaults, is, are,
  lives, works at, runs on, go to, goes to
state: >
  is, are, has, have, lives, works, takes, keeps, sits, starts, opens, closes, meets, drinks
consequence: >
  causes, breaks, fails, will fail, otherwise, or else, so use, use … instead, workaround, kills, expire,
  expires, silently, results in, leads to, not … but
description: >
  is always, are always, is never, are never, always on, always visible, always shows, always returns,
  always starts, always runs, always uses, always has, never gives, never shows, never returns, never runs,
  never reaches, never fires
personal_title: >
  preference*, user profile, about the user, about me, user info, user facts, communication style,
  working style, likes and dislikes, pet peeve*, allergies, birthday, birthdays, about him, about her,
  who i am, who they are, my human, biography, life story, key context, personal context, personal details,
  identity
limit: >
  does not support, doesn't support, only supports, only works, only accepts, only allows, is not supported,
  incompatible with, is limited to, is case sensitive, silently, is only reachable, is rate limited,
  rate limits at, rate limits to
cut_off: >
  and$, or$, the$, an$, because$, when$, if$, unless$, but$
decision_title: >
  decision*, decided
void: >
  deprecated, obsolete, outdated, superseded, retired, myth*, misconception*, all false, no longer,
  do not follow, old rule*, former rule*, previous rule*, anti pattern*, bad example*, ^until
retraction: >
  that was wrong, that is wrong, that's wrong, that was a mistake, ^scratch that, ^ignore that,
  ^disregard that, the above is wrong, the above was wrong
scope: >
  only, except, staging, production, prod$, sandbox, test environment, dev environment
temporary: >
  for now, for the time being, for the moment, temporarily, temporary rule*, until further notice, for today,
  for tonight, today only, for this week, for this month, this week only, just this once,
  for the rest of the day, for the rest of the week, for the rest of the month, for the rest of this,
  for the rest of the year, for the next … days, for the next … weeks, for the next … months,
  for the next … hours, for the next week, for the next month, for the next fortnight, for the coming,
  over the next … days, over the next … weeks, until … is back, until … are back, until … gets back,
  until … comes back, until … is fixed, until … is repaired, until … is over, this week's rule*,
  in the meantime, ^temporary$, temporary fix, temporary workaround, temporary arrangement, temporary measure
period: >
  today, tonight, tomorrow, this week, this weekend, this month, this sprint, this quarter, this morning,
  this afternoon, this evening, next week, next weekend, next month, this monday, this tuesday,
  this wednesday, this thursday, this friday, this saturday, this sunday, next monday, next tuesday,
  next wednesday, next thursday, next friday, next saturday, next sunday, this summer, this winter
until: >
  until, untill, till, til, up until, expires, ends
before: >
  before, by, up to
since: >
  since, from, starting, as of, effective, after, beginning
moment: >
  monday, tuesday, wednesday, thursday, friday, saturday, sunday, mon, tue, wed, thu, fri, the weekend,
  end of the week, end of the month, end of the year, end of week, end of month, month end, year end,
  christmas, easter, new year, spring, summer, autumn, winter, the holidays, q1, q2, q3, q4, eod, eow, eom,
  end of day, end of the day, end of the sprint, end of the quarter, end of the season, payday
month: >
  january, february, march, april, may, june, july, august, september, october, november, december, jan, feb,
  mar, apr, jun, jul, aug, sep, sept, oct, nov, dec
recurring: >
  every, each, weekly, monthly, yearly, annually, daily
reason: >
  because, since, as it, otherwise, after it
withdrawal: >
  drop* … rule, scrap* … rule, cancel* … rule, lift* … rule, lift* … ban, remov* … rule, retir* … rule,
  revers* … decision, revert* … decision, forget … rule, ignore … rule, rule … dropped, rule … scrapped,
  rule … cancel*, rule … lifted, rule … removed, rule … retired, rule … gone, rule … void, rule … was wrong,
  ban … lifted, decision … reversed, withdrew, withdrawn, revoked, rescinded, retracted, took back,
  no longer applies, no longer apply, no longer holds, no longer valid, no longer in force, no longer true,
  doesn't apply any*, does not apply any*, is obsolete, is outdated, is superseded, changed … mind,
  scratch … rule, rule … reversed, rule … revoked, disregard … note, ignore … note, ^retraction,
  was a mistake, forget what … said, never mind … rule, kill* … rule, overrul*, rule … is off, rule … is over,
  ban … is over, ban … gone
ceasing: >
  no longer, no more, not … anymore, don't … anymore, doesn't … anymore, not … any more, don't … any more,
  doesn't … any more, stopped, stop, quit, gave up, dropped, abandoned, ditched, retired, discontinued,
  decommissioned, deprecated, moved away from, moved off, cancelled, canceled, no need to, migrat* … off,
  not using … now, ended, not … any longer, don't … any longer, doesn't … any longer, aren't … any longer,
  isn't … any longer, aren't … anymore, isn't … anymore, got rid of, done with, shut down, don't need to,
  doesn't need to, don't have to, now … without, fired
switching: >
  switch* … to, switch* to, changed … to, changed to, migrated … to, migrated to, moved to, moved … to,
  replaced … with, replaces, swapped … for, now use*, now go* through, now go* to, now go* via, now runs on,
  now prefer*, from now on, going forward, instead$, now … instead, moved from … to, instead of, now$,
  now come* from, changed … mind, ^update$, ^correction$, moves to, left … for
former: >
  from, instead of, rather than, in place of, replaced, replaces, swapped, left, over, ^not
allowing: >
  no longer forbidden, no longer banned, allowed again, fine again, ok again, okay again, now allowed,
  allowed now, is fine now, are fine now, is now fine, are now fine, can now, may now, ok now, okay now,
  fine now, now ok, now okay, it's fine to, it is fine to, can … again$
range: >
  to, and
vague: >
  use*, using, need*, want*, rule, rules, about, we, have, going, earlier, arrangement, go, goes, via, sent,
  subscription, account, said, says, buy, buys, buying
owner: >
  user, user's, owner, owner's, boss, ceo, operator, my human, founder
wish: >
  wants, want, wanted, prefers, preferred, asked, asks, requested, request, requires, required, requirement,
  requirements, clarified, clarification, instructed, instruction, told, said, says, corrected, correction,
  emphasized, emphasised, stressed, insisted, reminded, expects, expectation, feedback, directive, approved,
  agreed, explicitly, explicit, direction, guidance, mandate
default: >
  default, defaults, primary, preferred, canonical, standard, official, fallback
universal: >
  all, every, any, anything, everything, whenever, each, only, always, never
future: >
  going forward, from now on, in future, in the future, future, long term, permanent, permanently, durable,
  standing, next time, ongoing, forever, remember
contrast: >
  instead of, instead, rather than, not just, not only, but not, unless, except, ^not, ^no
consent: >
  approval, approve, approves, permission, confirm, confirmation, consent, authoriz*, authoris*,
  without asking, ask first, ask before, go ahead, sign off
manner: >
  reply, replies, respond, responses, answers, tone, concise, brief, short, verbose, language, english,
  chinese, spanish, german, russian, portuguese, style, emoji, emojis, voice, proactive, proactively, notify,
  notifications, messages, formal, casual, vibe, personality
life: >
  wife, husband, partner, girlfriend, boyfriend, daughter, son, kids, children, child, baby, mother, father,
  mom, mum, dad, parents, sister, brother, family, friend, dog, cat, birthday, born, married, hobby, hobbies,
  interests, interested in, years old, student, studies, studied, career, job, employer, company, business,
  startup, diet, allergic, allergy, diagnos*, medication, lives, hometown, background, experience, budget
profile: >
  name, named, role, timezone, time zone, location, age, job, occupation, background, identity, mission,
  pronouns, nickname, vibe, creature, emoji, who, persona, interests, founder*, profile
work: >
  commit, commits, committed, pushed, merged, pr, refactor*, implemented, added, updated, created, removed,
  renamed, deployed, installed, verified, tested, checked, reviewed, generated, patch*, wired, rebuilt,
  restarted, smoke, build, lint, compile*
replaced: >
  replaced by, superseded by
supposing: >
  ^if, ^when, ^whenever, ^once, whether, thinking about, thinking of, considering, might
spell: >
  while … away, while … on holiday, while … on vacation, while … on leave, while … off sick, while … is sick,
  while … is ill, while … in hospital, while … out of office, while … out of town, while … is abroad,
  while … is broken, while … being repaired, while … being fixed, while … being painted,
  while … being renovated, during … leave, during … absence, during her trip, during his trip,
  during the trip, during her vacation, during his vacation, during her holiday, during his holiday,
  during the renovation*, in … absence$, until … returns$, until … is home, until after the,
  for the duration of, for the rest of the sprint, for another week, for another month, for another … days,
  for another … weeks, for this session, this time$, just this time, the weekend of, for the next few,
  for the next 24h, for the next 48h, for the next 72h, as long as … away, as long as … on leave,
  as long as … on holiday, till … is back, till … gets back, till … comes back, till … returns$,
  until … gets home, till … gets home
duration: >
  for … days, for … weeks, for … months, for a week, for one week, for a month, for one month,
  for a fortnight, for a few days, for a few weeks, for a couple of days, for a couple of weeks, for a while,
  for several days, for several weeks
takes_time: >
  keep, keeps, kept, retain*, store*, hold, held, wait*, let, leave, cache*, soak*, dry, cure, rest, valid,
  last, lasts, been, after, before, if, when, whenever, once, unless
through: >
  through, thru, for the rest of
same_day: >
  ^today$, ^this morning$, ^this afternoon$, ^this evening$
nowadays: >
  now, as of today, from today, starting today, these days, nowadays
count: >
  two, three, four, five, six, seven, eight, nine, ten, twelve, fourteen, thirty, more
routine: >
  use, route, forward, send, ask, call, copy, cc, skip, pause, mute, close, open, check, take, work, reply,
  answer
