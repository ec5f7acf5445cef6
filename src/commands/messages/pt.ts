export default {
  // What each command does, for the menus and /help. A menu takes at most 100 characters.
  aboutNew: "Começar uma nova sessão",
  aboutReset: "Começar uma nova sessão com as mesmas configurações",
  aboutStop: "Parar de responder e cancelar as mensagens em espera",
  aboutUndo: "Desfazer a última mensagem e a sua resposta",
  aboutRetry: "Responder de novo à última mensagem",
  aboutStatus: "Mostrar o estado desta sessão",
  aboutContext: "Mostrar o que é enviado ao modelo",
  aboutCompact: "Resumir o histórico antigo para liberar espaço",
  aboutSessions: "Listar as sessões anteriores",
  aboutResume: "Voltar a uma sessão anterior",
  aboutName: "Dar um título a esta sessão",
  aboutExport: "Receber esta sessão em um arquivo Markdown",
  aboutModel: "Escolher o modelo, mantendo o histórico",
  aboutThink: "Definir quanto o modelo raciocina",
  aboutUsage: "Mostrar o uso de tokens abaixo de cada resposta",
  aboutActivation: "Responder só a menções ou a todas as mensagens",
  aboutLanguage: "Escolher o meu idioma",
  aboutDock: "Mudar as minhas respostas para outro aplicativo",
  aboutDockOn: "Mudar as minhas respostas para:",
  aboutUndock: "Enviar as minhas respostas para onde você escrever",
  aboutLink: "Vincular a sua conta de outro aplicativo à mesma conversa",
  aboutUnlink: "Desvincular uma conta das suas outras",
  aboutWhoami: "Mostrar o seu identificador",
  aboutHelp: "Listar os comandos",
  aboutStart: "Dizer olá",
  aboutHosts: "Executar /{name}",

  // /start and /help
  greeting: "Olá! Escreva para mim e eu respondo.",
  helpHint: "/help lista os comandos.",
  helpIntro: "Escreva para mim e eu respondo. Estes comandos também funcionam:",
  helpHistory: "Histórico: {commands}",
  helpSettings: "Configurações: {commands}",
  helpAccounts: "Suas contas: {commands}",
  helpMore: "/help <comando> explica um deles.",

  // Refusals
  needsThread:
    "Nada mudou: aqui cada tópico é uma conversa à parte, e comandos de barra não funcionam em tópicos. Digite {command} no tópico desejado, ou me mencione no canal para começar outro.",
  needsThreadAndMention:
    "Nada mudou: aqui cada tópico é uma conversa à parte, e comandos de barra não funcionam em tópicos. Mencione-me e digite /{name} no tópico desejado, ou me mencione no canal para começar outro.",
  unknown: "Esse comando não existe.",
  gone: "/{name} já não é um comando.",
  ownerOnly: "/{name} é só para o dono do bot.",
  admittedOnly: "/{name} é só para quem o operador do bot autorizou pelo nome ou por pareamento.",
  listedOnly: "/{name} é só para as pessoas que o operador do bot escolheu.",
  trustedInRooms: "Em um grupo, isso é só para quem o operador do bot autorizou pelo nome ou por pareamento.",
  directOnly: "Isso só funciona em uma conversa privada. Escreva direto para mim.",
  roomOnly: "/{name} é para grupos.",

  // Arguments
  use: "Use assim: {usage}",
  argumentMissing: "Falta indicar {name}.",
  argumentExtra: 'Eu não esperava "{value}".',
  argumentNotAChoice: '"{value}" não é uma opção para {name}.',
  argumentNotANumber: '{name} deve ser um número, e não "{value}".',
  argumentNotWhole: '{name} deve ser um número inteiro, e não "{value}".',
  argumentTooSmall: "{name} deve ser {bound, select, inclusive {no mínimo} other {maior que}} {limit, number}.",
  argumentTooBig: "{name} deve ser {bound, select, inclusive {no máximo} other {menor que}} {limit, number}.",
  argumentTooShort: "{name} precisa de pelo menos {limit, plural, one {# caractere} other {# caracteres}}.",
  argumentTooLong: "{name} pode ter no máximo {limit, plural, one {# caractere} other {# caracteres}}.",
  argumentWrong: '"{value}" não serve para {name}.',
  argumentOptions: "As opções são {choices}.",

  // The names of the built-in commands' arguments, as a usage line shows them
  nameModel: "modelo",
  nameText: "texto",
  nameSession: "número ou título",
  nameTitle: "título",
  nameChannel: "aplicativo",
  nameCode: "código",
  nameAccount: "conta",
  nameLanguage: "idioma",
  nameCommand: "comando",
  nameSetting: "valor",

  // /new, /reset and /stop
  newSession: "Nova sessão com {model}.",
  newSessionSameModel: "Nova sessão, ainda com {model}.",
  resumeHint: "/resume volta à anterior.",
  nothingRunning: "Não há nada em andamento.",

  // /undo and /retry
  nothingToUndo: "Não há mensagem para desfazer nesta sessão.",
  nothingToRetry: "Não há mensagem para responder de novo nesta sessão.",
  undone: 'Desfiz "{question}" e a sua resposta.',
  undoneAfterTools:
    "{count, plural, one {A ferramenta {tools} já tinha sido executada, e o que ela fez} other {As ferramentas {tools} já tinham sido executadas, e o que elas fizeram}} não foi desfeito.",
  retryAfterTools:
    "{count, plural, one {A ferramenta {tools} já tinha sido executada} other {As ferramentas {tools} já tinham sido executadas}}, então vou responder de novo com os mesmos resultados.",

  // /model and the toggles
  models: "Modelos:",
  defaultModel: "{model} – padrão",
  noSuchModel: 'Não existe o modelo "{name}", então nada mudou.',
  didYouMean: "Você quis dizer {guess}?",
  modelInUse: "Esta sessão usa {model}. /model <nome> troca de modelo.",
  modelChosen: "Esta sessão agora usa {model}.",
  setting:
    "{value, select, on {ligado} off {desligado} minimal {mínimo} low {baixo} medium {médio} high {alto} mention {só menções} always {sempre} program {definido pelo programa} other {padrão do modelo}}",
  thinking: "Raciocínio: {setting}",
  thinkingNotTaken: "Raciocínio: {setting}, pois {model} não aceita a opção {wanted}.",
  usageLine: "Aviso de uso: {setting}",
  activation: "Ativação: {setting}",

  // /language
  languageInUse: "Estou falando {language} com você. Para mudar:",
  languageOfApp: "Igual ao meu aplicativo",
  languageChosen: "Vou falar {language} com você.",
  whichLanguage: "Qual deles você quer?",
  noSuchLanguage: 'Eu não falo "{name}". Estas opções funcionam:',

  // /status and /whoami
  statusModel: "Modelo: {model}",
  statusContext: "Contexto: {used, number} de {window, number} tokens ({share, number, percent})",
  statusContextEstimated: "Contexto: ~{used, number} de {window, number} tokens ({share, number, percent}, estimativa)",
  statusSpent: "Gasto nesta sessão: {tokens, plural, one {# token} other {# tokens}}",
  statusCompactions: "Resumos feitos: {count, number}",
  statusRunning: "Respondendo há {duration}",
  statusWaiting: "{count, plural, one {# mensagem} other {# mensagens}} em espera",
  statusDock: "As respostas vão para: {channel}",
  statusAge: "Duração: {duration}",
  statusNextReset: "Próximo reinício: {time} ({reason, select, daily {diário} other {por inatividade}})",
  statusKey: "Sessão: {key}",
  youAre: "Você é {account}.",
  youAreOwner: "Você é {account}, dono do bot.",
  thisRoom: "Este grupo é {id}.",
  linkedWith: "Conta vinculada a {accounts}.",

  // /context
  contextView: "{view, select, list {Lista} other {Em detalhe}}",
  contextPrompt: "Instruções do sistema: ~{tokens, number} tokens",
  contextBase: "instruções embutidas",
  contextPart: "{name}: {length, plural, one {# caractere} other {# caracteres}}",
  contextPartCut: "{name}: cortado para {kept, number} de {length, number} caracteres",
  contextWithTokens: "{what}, ~{tokens, number} tokens",
  contextMissing: "Arquivos ausentes: {names}",
  contextTools: "Ferramentas: {tools}",
  contextNoTools: "Ferramentas: nenhuma",
  contextHistory: "Histórico: {amounts}",
  contextMessages: "{count, plural, =0 {nenhuma mensagem} one {# mensagem} other {# mensagens}}",
  contextCalls: "{count, plural, one {# chamada de ferramenta} other {# chamadas de ferramentas}}",
  contextFiles: "{count, plural, one {# arquivo} other {# arquivos}}",
  contextSummary: "um resumo",
  contextByRole: "{role, select, user {das pessoas} assistant {minhas} other {das ferramentas}}: {messages}",
  contextEvents: "Eventos do sistema em espera: {count, number}",
  contextTotal: "Total: ~{tokens, number} de {window, number} tokens em {model} (~ indica estimativa)",
  contextTrimmed: "Para caber, resultados e arquivos antigos são cortados, ou as mensagens antigas são resumidas.",
  contextLastRequest: "Último pedido: {tokens, number} tokens na contagem do provedor, {gap, number} sem explicação",

  // Earlier sessions
  nothingSaid: "nada foi dito ainda",
  sessionNow: "Agora: {title}",
  noEarlierSessions: "Não há sessões anteriores.",
  olderSessions: "…e mais {count, plural, one {# antiga} other {# antigas}}.",
  howToResume: "/resume <número ou título> volta a uma delas.",
  noSuchSession: 'Não existe a sessão anterior "{name}".',
  sessionsHint: "/sessions mostra a lista.",
  nothingToResume: "Não há sessão anterior para retomar.",
  alreadyInSession: "Já estamos nessa sessão.",
  transcriptRemoved: "Essa sessão foi removida, então não pode ser retomada.",
  resumed: "Retomada: {title}",
  titleIsNumber: "O título não pode ser só um número, pois /resume também aceita números.",
  named: 'Esta sessão agora se chama "{title}".',
  nothingToExport: "Nada foi dito nesta sessão ainda.",
  exportCut: "As mensagens mais antigas ficaram de fora. O operador pode exportar todas com `hawser sessions export`.",
  exportUser: "Usuário",
  exportAssistant: "Assistente",
  exportSummary: "Resumo",
  compactsItself: "{program} guarda este histórico por conta própria e o resume quando precisa.",
  nothingToCompact: "Ainda não há nada antigo o bastante para resumir.",
  compacted:
    "Resumi o histórico de cerca de {before, number} tokens para cerca de {after, number}. A transcrição continua inteira.",

  // Docking
  dockChoices: "Para onde devo enviar as minhas respostas?",
  dockNotConnected: "Nada mudou: {channel} não tem ligação com este bot.",
  dockAlreadyHere: "As respostas já chegam aqui.",
  dockOwnersAlone: "Nada mudou: {channel} é só do dono do bot.",
  dockNotLinked:
    "Nada mudou: você não tem conta vinculada no {channel}. Envie /link aqui e me passe o código no {channel}.",
  dockNotAdmitted:
    "Nada mudou: a sua conta do {channel} não está autorizada. Escreva para mim lá para receber um código de pareamento, ou peça ao operador que a inclua em allowFrom.",
  dockUnreachable:
    "Nada mudou: não consegui escrever para você no {channel} ({cause}). Abra uma conversa comigo lá e tente de novo.",
  dockNoAnswer: "sem resposta em {seconds, number} segundos",
  docked: "Pronto: as minhas respostas agora vão para {channel}, na mesma sessão. /undock as traz de volta.",
  dockGreeting:
    "A sua conversa ({channel}) continua aqui. /undock volta a enviar as respostas para onde você escrever.",
  notDocked: "As respostas já vão para onde você escreve.",
  undocked: "Pronto: as respostas vão para onde você escrever.",

  // Linking
  linkOffer:
    "Da sua outra conta, envie isto para mim em até 10 minutos:\n/link {code}\nVale uma só vez. Não o passe a mais ninguém: contas vinculadas compartilham todo o histórico.",
  linkTooManyCodes: "Não vinculei: foram muitos códigos errados. Espere 10 minutos e tente de novo.",
  linkWrongCode:
    "Não vinculei: esse código está errado, já foi usado ou expirou. Envie /link da sua outra conta para obter outro.",
  linkSameAccount: "Envie esse código da sua outra conta, e não da que o pediu.",
  linkAlreadyLinked: "As duas contas já estão vinculadas.",
  linkTwoPeople:
    "Não vinculei: a configuração do bot trata estas contas como duas pessoas, então o operador precisa uni-las lá.",
  linkQuestion:
    "Vincular esta conta a {other}?\nTodo o histórico, passado e futuro, será compartilhado entre: {accounts}.",
  linkNewOwner: "{account} passará a ser do dono do bot, com tudo o que ele pode ver e fazer.",
  linkHowToConfirm: "Se as duas são suas, envie /link confirm de cada uma. Se não, não faça nada.",
  linkConfirmButton: "As duas são minhas",
  linkNothingToConfirm: "Não há vínculo a confirmar: ele pode ter expirado. Envie /link para começar.",
  linkHalfConfirmed: "Confirmado aqui. Nada será vinculado até que {other} também envie /link confirm.",
  linkChanged:
    "Não vinculei: uma das contas mudou de vínculos ou perdeu o acesso nesse meio-tempo. Envie /link para recomeçar.",
  linked: "Conta vinculada a {other}. A conversa mais recente continua nas duas.",
  linkedSessionsHint: "/sessions lista as outras.",
  linkedDockHint: "/dock {channel} muda as minhas respostas para lá.",
  notLinked: "Esta conta não está vinculada a nenhuma outra.",
  unlinkWhich: "Indique uma das suas contas: {accounts}.",
  unlinkInConfig: "{account} está vinculada na configuração do bot, então o operador precisa mudar isso lá.",
  unlinkOthers: "Você pode usar /unlink com {accounts}.",
  unlinked: "Desvinculei {account}.",
  unlinkedWithOthers: "Desvinculei {account} e, com ela, {others}.",
  unlinkedStillShared:
    "Este bot usa uma só sessão para todas as conversas privadas, então o histórico continua compartilhado.",
  unlinkedAfresh: "Ela recomeça do zero, e o histórico fica com as suas outras contas.",

  // Names of channels
  terminal: "o terminal",
  web: "a página web",

  // A CLI backend
  cliOwnerOnly:
    "{model} pode agir na máquina em que este bot roda, então só responde ao dono, em uma sessão que ninguém mais usa.",

  // /forget
  aboutForget: "Apagar tudo o que guardo sobre você",
  forgetQuestion:
    "Apagar todas as suas conversas privadas comigo, com os arquivos, as configurações, os vínculos e os lembretes? Isso vale para {accounts} e não pode ser desfeito. O que você escreveu em grupos permanece.\nPara continuar, envie /forget {code}",
  forgetButton: "Apagar tudo",
  forgetWrongCode: "Esse código está errado ou desatualizado, então não apaguei nada.",
  forgetShared: "Este bot usa uma só sessão para todos, então não consigo apagar só a sua parte. Fale com o operador.",
  forgotten: "Apaguei tudo das suas conversas privadas comigo.",
};
