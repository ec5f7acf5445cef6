/** Counts requests in a sliding window on `clock`. With no clock it allows everything. */
export function rateLimiter(clock) {
  const times = new Map();
  const refused = []; // the bucket of each request that was over its limit
  return {
    refused,
    allows(bucket, limit, windowMs) {
      if (!clock) return true;
      const recent = (times.get(bucket) ?? []).filter((at) => at > clock.now() - windowMs);
      if (recent.length >= limit) return (refused.push(bucket), false);
      times.set(bucket, [...recent, clock.now()]);
      return true;
    },
  };
}
