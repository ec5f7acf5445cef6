export default {
  // /stop, /new and /reset
  stopped: "Interrompi a resposta em andamento.",
  cancelled: "Cancelei {count, plural, one {# mensagem} other {# mensagens}} em espera.",
  stoppedAndCancelled:
    "Interrompi a resposta em andamento e cancelei {count, plural, one {# mensagem} other {# mensagens}} em espera.",
  cancelledByCommand:
    "O que você tinha em espera aqui foi cancelado por um /{name} vindo de outra conversa desta sessão.",
  cancelledByOperator: "O que você tinha em espera aqui foi cancelado pelo operador.",
};
