export type Severity = "critical" | "warn" | "info";

export interface Finding {
  /** Stable, for scripts. */
  checkId: string;
  severity: Severity;
  title: string;
  detail: string;
  remediation: string;
}

export interface AuditReport {
  summary: Record<Severity, number>;
  /** The gravest first. */
  findings: Finding[];
}

export function auditReport(findings: Finding[]): AuditReport {
  const [critical, warn, info] = (["critical", "warn", "info"] as const).map((wanted) =>
    findings.filter(({ severity }) => severity === wanted),
  ) as [Finding[], Finding[], Finding[]];
  return {
    summary: { critical: critical.length, warn: warn.length, info: info.length },
    findings: [...critical, ...warn, ...info],
  };
}
