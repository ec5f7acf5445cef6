export default {
  // What each command does, for the menus and /help. A menu takes at most 100 characters.
  aboutNew: "Start a fresh session",
  aboutReset: "Start a fresh session with the same settings",
  aboutStop: "Stop answering, and cancel waiting messages",
  aboutUndo: "Take back the last message and its answer",
  aboutRetry: "Answer the last message again",
  aboutStatus: "Show how this session stands",
  aboutContext: "Show what the model is sent",
  aboutCompact: "Summarise old history to make room",
  aboutSessions: "List the earlier sessions",
  aboutResume: "Go back to an earlier session",
  aboutName: "Give this session a title",
  aboutExport: "Get this session as a Markdown file",
  aboutModel: "Choose the model, and keep the history",
  aboutThink: "Set how hard the model thinks",
  aboutUsage: "Show token use under each answer",
  aboutActivation: "Answer only mentions, or every message",
  aboutLanguage: "Choose my language",
  aboutDock: "Move my replies to another app",
  aboutDockOn: "Move my replies to",
  aboutUndock: "Send my replies to wherever you write",
  aboutLink: "Link your account on another app, to share one conversation",
  aboutUnlink: "Detach an account from your others",
  aboutWhoami: "Show your id",
  aboutHelp: "List the commands",
  aboutStart: "Say hello",
  aboutHosts: "Run /{name}",

  // /start and /help
  greeting: "Hello! Write to me and I will answer.",
  helpHint: "/help lists the commands.",
  helpIntro: "Write to me and I will answer. These commands work too:",
  helpHistory: "History: {commands}",
  helpSettings: "Settings: {commands}",
  helpAccounts: "Your accounts: {commands}",
  helpMore: "/help <command> explains one.",

  // Refusals
  needsThread:
    "Nothing was changed: here each thread is its own conversation, and slash commands do not work in threads. Type {command} in the thread you mean, or mention me in the channel to start a new one.",
  needsThreadAndMention:
    "Nothing was changed: here each thread is its own conversation, and slash commands do not work in threads. Mention me and type /{name} in the thread you mean, or mention me in the channel to start a new one.",
  unknown: "There is no such command.",
  gone: "/{name} is no longer a command.",
  ownerOnly: "/{name} is only for the bot's owner.",
  admittedOnly: "/{name} is only for people whom the bot's operator has admitted by name or pairing.",
  listedOnly: "/{name} is only for people whom the bot's operator has chosen.",
  trustedInRooms: "In a group, that is only for people whom the bot's operator has admitted by name or pairing.",
  directOnly: "That works only in a direct message. Write to me directly.",
  roomOnly: "/{name} is for groups.",

  // Arguments
  use: "Use {usage}",
  argumentMissing: "I also need {name}.",
  argumentExtra: 'I did not expect "{value}".',
  argumentNotAChoice: '"{value}" is not a choice for {name}.',
  argumentNotANumber: '{name} must be a number, not "{value}".',
  argumentNotWhole: '{name} must be a whole number, not "{value}".',
  argumentTooSmall: "{name} must be {bound, select, inclusive {at least} other {more than}} {limit, number}.",
  argumentTooBig: "{name} must be {bound, select, inclusive {at most} other {less than}} {limit, number}.",
  argumentTooShort: "{name} needs at least {limit, plural, one {# character} other {# characters}}.",
  argumentTooLong: "{name} may have at most {limit, plural, one {# character} other {# characters}}.",
  argumentWrong: '"{value}" will not do for {name}.',
  argumentOptions: "The choices are {choices}.",

  // The names of the built-in commands' arguments, as a usage line shows them
  nameModel: "model",
  nameText: "text",
  nameSession: "number or title",
  nameTitle: "title",
  nameChannel: "app",
  nameCode: "code",
  nameAccount: "account",
  nameLanguage: "language",
  nameCommand: "command",
  nameSetting: "setting",

  // /new, /reset and /stop
  newSession: "New session on {model}.",
  newSessionSameModel: "New session, still on {model}.",
  resumeHint: "/resume goes back.",
  nothingRunning: "Nothing is running.",

  // /undo and /retry
  nothingToUndo: "There is no message to take back in this session.",
  nothingToRetry: "There is no message to answer again in this session.",
  undone: 'Took back "{question}" and its answer.',
  undoneAfterTools:
    "{count, plural, one {The tool {tools} had already run, and what it did} other {The tools {tools} had already run, and what they did}} is not undone.",
  retryAfterTools:
    "{count, plural, one {The tool {tools} had already run} other {The tools {tools} had already run}}, so I am answering again from the same results.",

  // /model and the toggles
  models: "Models:",
  defaultModel: "{model} – default",
  noSuchModel: 'There is no model "{name}", so nothing has changed.',
  didYouMean: "Did you mean {guess}?",
  modelInUse: "This session is on {model}. /model <name> switches.",
  modelChosen: "This session is now on {model}.",
  setting:
    "{value, select, on {on} off {off} minimal {minimal} low {low} medium {medium} high {high} mention {mention} always {always} program {the program's own setting} other {the model's default}}",
  thinking: "Thinking: {setting}",
  thinkingNotTaken: "Thinking: {setting}, since {model} cannot be set to {wanted}.",
  usageLine: "Usage line: {setting}",
  activation: "Activation: {setting}",

  // /language
  languageInUse: "I am speaking {language} with you. To change that:",
  languageOfApp: "Same as my app",
  languageChosen: "I will speak {language} with you.",
  whichLanguage: "Which one do you mean?",
  noSuchLanguage: 'I do not speak "{name}". These work:',

  // /status and /whoami
  statusModel: "Model: {model}",
  statusContext: "Context: {used, number} of {window, number} tokens ({share, number, percent})",
  statusContextEstimated: "Context: ~{used, number} of {window, number} tokens ({share, number, percent}, estimated)",
  statusSpent: "Spent in this session: {tokens, plural, one {# token} other {# tokens}}",
  statusCompactions: "Compactions: {count, number}",
  statusRunning: "Answering for {duration}",
  statusWaiting: "{count, plural, one {# message is} other {# messages are}} waiting",
  statusDock: "Replies go to {channel}",
  statusAge: "Age: {duration}",
  statusNextReset: "Next reset: {time} ({reason, select, daily {daily} other {idle}})",
  statusKey: "Session: {key}",
  youAre: "You are {account}.",
  youAreOwner: "You are {account}, the owner.",
  thisRoom: "This room is {id}.",
  linkedWith: "Linked with {accounts}.",

  // /context
  contextView: "{view, select, list {List} other {In detail}}",
  contextPrompt: "System prompt: ~{tokens, number} tokens",
  contextBase: "built-in instructions",
  contextPart: "{name}: {length, plural, one {# character} other {# characters}}",
  contextPartCut: "{name}: cut to {kept, number} of {length, number} characters",
  contextWithTokens: "{what}, ~{tokens, number} tokens",
  contextMissing: "Missing files: {names}",
  contextTools: "Tools: {tools}",
  contextNoTools: "Tools: none",
  contextHistory: "History: {amounts}",
  contextMessages: "{count, plural, one {# message} other {# messages}}",
  contextCalls: "{count, plural, one {# tool call} other {# tool calls}}",
  contextFiles: "{count, plural, one {# file} other {# files}}",
  contextSummary: "a summary",
  contextByRole: "{role, select, user {from people} assistant {from me} other {from tools}}: {messages}",
  contextEvents: "System events waiting: {count, number}",
  contextTotal: "Total: ~{tokens, number} of {window, number} tokens on {model} (~ marks estimates)",
  contextTrimmed: "Old results and files are trimmed, or old turns summarised, to fit.",
  contextLastRequest: "Last request: {tokens, number} tokens by the provider's count, {gap, number} unexplained",

  // Earlier sessions
  nothingSaid: "nothing said yet",
  sessionNow: "Now: {title}",
  noEarlierSessions: "There are no earlier sessions.",
  olderSessions: "…and {count, number} older.",
  howToResume: "/resume <number or title> goes back to one.",
  noSuchSession: 'There is no earlier session "{name}".',
  sessionsHint: "/sessions lists them.",
  nothingToResume: "There is no earlier session to go back to.",
  alreadyInSession: "We are already in that session.",
  transcriptRemoved: "That session has been removed, so it cannot be resumed.",
  resumed: "Resumed: {title}",
  titleIsNumber: "A title cannot be just a number, since /resume takes numbers too.",
  named: 'This session is now "{title}".',
  nothingToExport: "Nothing has been said in this session yet.",
  exportCut: "Older messages are left out. The operator can export them all with `hawser sessions export`.",
  exportUser: "User",
  exportAssistant: "Assistant",
  exportSummary: "Summary",
  compactsItself: "{program} keeps this history itself, and compacts it when it needs to.",
  nothingToCompact: "There is nothing old enough to summarise yet.",
  compacted:
    "Compacted the history from about {before, number} tokens to about {after, number}. The transcript is still whole.",

  // Docking
  dockChoices: "Where should my replies go?",
  dockNotConnected: "Not docked: {channel} is not connected to this bot.",
  dockAlreadyHere: "Replies already come here.",
  dockOwnersAlone: "Not docked: {channel} is the owner's alone.",
  dockNotLinked:
    "Not docked: you have no linked account on {channel}. Send /link here, and give its code to me on {channel}.",
  dockNotAdmitted:
    "Not docked: your {channel} account is not admitted. Write to me there to get a pairing code, or ask the operator to add it to allowFrom.",
  dockUnreachable:
    "Not docked: I could not write to you on {channel} ({cause}). Open a chat with me there, then try again.",
  dockNoAnswer: "no answer in {seconds, number} seconds",
  docked: "Docked: my replies now go to {channel}, in the same session. /undock brings them back.",
  dockGreeting: "Your conversation from {channel} continues here. /undock sends replies back to wherever you write.",
  notDocked: "You are not docked: replies already go to wherever you write.",
  undocked: "Undocked: replies go to wherever you write.",

  // Linking
  linkOffer:
    "From your other account, send me this within 10 minutes:\n/link {code}\nIt works once. Give it to nobody else: linked accounts share all their history.",
  linkTooManyCodes: "Not linked: too many wrong codes. Wait 10 minutes, then try again.",
  linkWrongCode: "Not linked: that code is wrong, used or expired. Send /link from your other account for a new one.",
  linkSameAccount: "Send that code from your other account, not from the one that asked for it.",
  linkAlreadyLinked: "Not linked: the two accounts are already linked.",
  linkTwoPeople: "Not linked: the bot's config lists these as two people, so the operator must join them there.",
  linkQuestion: "Link this account with {other}?\nAll history will be shared, past and future, among: {accounts}.",
  linkNewOwner: "{account} will become the owner's, with all that the owner can see and do.",
  linkHowToConfirm: "If both are yours, send /link confirm from each. If not, do nothing.",
  linkConfirmButton: "Both are mine",
  linkNothingToConfirm: "There is no link to confirm: it may have expired. Send /link to begin.",
  linkHalfConfirmed: "Confirmed here. Nothing is linked until {other} also sends /link confirm.",
  linkChanged:
    "Not linked: one of the accounts has changed its links or lost its access since. Send /link to begin again.",
  linked: "Linked with {other}. The latest conversation continues on both.",
  linkedSessionsHint: "/sessions lists the others.",
  linkedDockHint: "/dock {channel} moves my replies there.",
  notLinked: "This account is not linked to any other.",
  unlinkWhich: "Name one of your accounts: {accounts}.",
  unlinkInConfig: "{account} is linked in the bot's config, so the operator must change it there.",
  unlinkOthers: "You can /unlink {accounts}.",
  unlinked: "Unlinked {account}.",
  unlinkedWithOthers: "Unlinked {account}, and with it {others}.",
  unlinkedStillShared: "This bot keeps one session for all DMs, so the history is still shared.",
  unlinkedAfresh: "It starts afresh, and the history stays with your other accounts.",

  // Names of channels
  terminal: "the terminal",
  web: "the web page",

  // A CLI backend
  cliOwnerOnly:
    "{model} can act on the machine this bot runs on, so it answers only the owner, in a session that nobody else shares.",

  // /forget
  aboutForget: "Erase everything that I keep about you",
  forgetQuestion:
    "Erase all your direct conversations with me, with their files, settings, links and reminders? This covers {accounts}, and cannot be undone. What you wrote in groups stays.\nTo go ahead, send /forget {code}",
  forgetButton: "Erase everything",
  forgetWrongCode: "That code is wrong or out of date, so I erased nothing.",
  forgetShared: "This bot keeps one session for everyone, so I cannot erase your part alone. Ask its operator.",
  forgotten: "I have erased everything from your direct conversations with me.",
} as const;
