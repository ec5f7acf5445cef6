export default {
  diverted: "Could not deliver to your dock on {channel}: {cause}. /undock keeps replies here.",
  notConnected: "it is not connected",
  notLinked: "that account is no longer linked",
  notAdmitted: "that account is no longer admitted",
  repliesErased: "This conversation was deleted, so I did not send the replies that were waiting.",
} as const;
