export default {
  // /stop, /new and /reset
  stopped: "Stopped the running turn.",
  cancelled: "Cancelled {count, plural, one {# waiting message} other {# waiting messages}}.",
  stoppedAndCancelled:
    "Stopped the running turn and cancelled {count, plural, one {# waiting message} other {# waiting messages}}.",
  cancelledByCommand: "What you had waiting here was cancelled by /{name} from another chat in this session.",
  cancelledByOperator: "What you had waiting here was cancelled by the operator.",
} as const;
