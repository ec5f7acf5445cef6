export default {
  repliesWithheld: "這個帳號已不再連結，因此我沒有傳送原本等著送給它的回覆。",
  approved: "你已獲得核准。我沒有保留你先前傳的內容，請再傳一次。",
  approvedAsOwner: "你已獲得核准，身分是擁有者。我沒有保留你先前傳的內容，請再傳一次。",
};
