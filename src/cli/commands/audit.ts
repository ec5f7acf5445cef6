import { plural } from "../../base/text.ts";
import { auditFiles } from "../../operator/audit-files.ts";
import { auditReport } from "../../operator/finding.ts";
import { ask } from "../operate.ts";
import { oneLine, print, printJson } from "../output.ts";
import { type CommonOptions, configPathOf, loadSetup } from "../setup.ts";

export async function audit(options: CommonOptions & { fix?: boolean }): Promise<void> {
  const setup = loadSetup(options);
  const settings = await ask(setup, "read", "audit", {});
  const files = auditFiles(configPathOf(options), setup.stateDir, options.fix);
  const { summary, findings } = auditReport([...settings.findings, ...files.findings]);
  if (summary.critical > 0) process.exitCode = 1;
  if (options.json) return printJson({ summary, findings, ...(options.fix && { fixed: files.fixed }) });
  for (const { severity, checkId, title, detail, remediation } of findings)
    print(
      `${severity.toUpperCase()}  ${oneLine(title)} [${checkId}]`,
      `  ${oneLine(detail)}`,
      `  Fix: ${remediation}`,
      "",
    );
  print(
    options.fix && `Made ${plural(files.fixed.length, "path")} private.`,
    `${summary.critical} critical, ${summary.warn} warn, ${summary.info} info.`,
  );
}
