export default {
  laneFull:
    "Já há {limit, number} mensagens em espera aqui, então não aceitei esta e não aceitarei outras até haver espaço. Envie-a de novo mais tarde, ou use /stop para cancelá-las.",
  tooMuch:
    "Há mensagens suas ou respostas minhas demais em espera, então não aceitei esta e não aceitarei outras até haver espaço. Envie-a de novo mais tarde.",
  tooLong: "Essa mensagem tem {length, number} caracteres, e o limite é {limit, number}. Eu não a li.",
  pairingCode:
    "Só converso com quem o meu operador aprovou. Você é {account}, e o seu código de pareamento é {code}. Ele vale por uma hora. O operador libera o seu acesso com:\nhawser pairing approve {code}",
  notInThisRoom:
    "Não respondo a você neste grupo. O operador pode incluir {room} em groups, ou {account} em allowFrom.",
  notYetAdmitted: "Você ainda não tem acesso: o meu operador precisa aprovar o código que enviei a você.",
  notAdmitted: "Você não tem acesso. O operador pode incluir {account} em allowFrom.",
};
