export default {
  repliesWithheld: "Esta conta não está mais vinculada, então não enviei as respostas que estavam à espera dela.",
  approved: "O seu acesso foi aprovado. Não guardei nada do que você escreveu antes, então envie de novo, por favor.",
  approvedAsOwner:
    "O seu acesso foi aprovado, como dono do bot. Não guardei nada do que você escreveu antes, então envie de novo, por favor.",
};
