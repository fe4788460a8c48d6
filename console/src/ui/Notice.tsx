import { CheckCircleFilled, CloseCircleFilled, InfoCircleFilled, WarningFilled } from "@ant-design/icons";
import type { ReactNode } from "react";

const ICONS = { good: CheckCircleFilled, info: InfoCircleFilled, warn: WarningFilled, bad: CloseCircleFilled };

interface Props {
  tone?: keyof typeof ICONS;
  action?: ReactNode;
  children: ReactNode;
}

export function Notice({ tone = "info", action, children }: Props) {
  const Icon = ICONS[tone];
  return (
    <div className={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <Icon aria-hidden />
      <div className="notice-text">{children}</div>
      {action}
    </div>
  );
}
