export default {
  // /stop, /new and /reset
  stopped: "Interrompi a resposta em andamento.",
  cancelled: "Cancelei {count, plural, one {# mensagem} other {# mensagens}} em espera.",
  stoppedAndCancelled:
    "Interrompi a resposta em andamento e cancelei {count, plural, one {# mensagem} other {# mensagens}} em espera.",
  cancelledByCommand:
    "O que você tinha em espera aqui foi cancelado por um /{name} vindo de outra conversa desta sessão.",
  cancelledByOperator: "O que você tinha em espera aqui foi cancelado pelo operador.",

  // Notices
  done: "Pronto.",
  sessionBegan:
    "Começou uma nova sessão ({reason, select, daily {reinício diário} other {a anterior ficou parada por muito tempo}}).",
  wayBack: "/resume volta à anterior.",
  replyNotSent: "Não enviei essa resposta longa porque muitas outras ainda estão à espera de chegar a você.",
  noLongerAdmitted: "Você não tem mais acesso, então não respondi.",
  startsFromTranscript: "{program} não tem mais esta conversa, então vai recomeçar a partir da transcrição.",

  // Under an answer
  usage: "{model}: {input, number} tokens de entrada, {output, number} de saída",
  usageUnknown: "{model}: uso não informado",
  stoppedAfterTools: "O modelo parou depois de usar ferramentas, antes de terminar.",
  cutOff: "A resposta foi cortada no limite de tokens do modelo.",
  declined: "O modelo se recusou a continuar.",
  endedEarly: "A resposta terminou antes da hora e pode estar incompleta.",
  failedTurnsLeftOut: "As mensagens anteriores que falharam impediam o modelo de responder, então as deixei de fora.",

  // Failures
  sorry: "Desculpe, não consegui responder.",
  commandFailed: "/{name} falhou.",
  causeInLog: "A causa está no registro do bot.",
  tookTooLong: "Não terminou em {seconds, plural, =60 {um minuto} one {# segundo} other {# segundos}}.",
  modelTookTooLong: "{model} não terminou em {seconds, plural, one {# segundo} other {# segundos}}.",
  noText: "{model} não devolveu texto algum.",
  tooMuchText: "{model} escreveu mais de {limit, number} caracteres.",
  emptySummary: "{model} devolveu um resumo vazio.",
  tooLongForModel: "Isso é longo demais para {model}.",
  tooLongForWindow: "Isso é longo demais para {model}, cujo limite é de {window, number} tokens.",
  accountsChanged: "As suas contas mudaram depois que comecei a agir, então parei.",
  givenUp: "A resposta foi interrompida {count, number} vezes, então desisti. Por favor, envie a mensagem de novo.",

  // The offline model
  echo: "Você disse: {text}\n\nSou o modelo de eco, sem rede, e só repito o que você escreve. Para usar um modelo de verdade, defina `ANTHROPIC_API_KEY` ou `OPENAI_API_KEY` e reinicie, ou execute `hawser init`.",
};
