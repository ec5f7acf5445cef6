/** A copy of a value, as it would be read back from storage. For small values it is quicker than `structuredClone`. */
export function asJson<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value)) as Value;
}
