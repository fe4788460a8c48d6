// What a user can do is described as data, so that roles, menus and dialogs are handled in one place.

import { EllipsisOutlined } from "@ant-design/icons";
import { App, Button, Dropdown, Modal } from "antd";
import { type ReactNode, useState } from "react";
import { queries } from "../api/client";
import { type Role, useCan } from "../api/roles";
import { t } from "../lib/language";
import { type Dialog, FormDialog } from "./FormDialog";
import { explain } from "./states";

export interface Action {
  label: string;
  /** Lower roles do not see the action. */
  role: Role;
  hidden?: boolean;
  primary?: boolean;
  danger?: boolean;
  /** It asks first, or only shows something, or runs at once. */
  does: Dialog<never> | { shows: ReactNode } | (() => Promise<unknown>);
}

type Look = Omit<Action, "does">;

/** An action that asks for values of type `V`, or with no fields only for confirmation. */
export function asking<V extends object = object>({
  label,
  role,
  hidden,
  primary,
  danger,
  ...dialog
}: Look & Dialog<V>) {
  return { label, role, hidden, primary, danger, does: dialog as unknown as Dialog<never> } satisfies Action;
}

export function deleting(what: string, role: Role, about: ReactNode, submit: () => Promise<unknown>) {
  const title = t(`Delete ${what}?`, `删除“${what}”？`);
  return asking({ label: t("Delete", "删除"), role, danger: true, title, about, submit });
}

interface Props {
  of: Action[];
  /** How many get a button. The rest go into a menu. */
  buttons?: number;
  /** For a table's row. */
  quiet?: boolean;
}

export function Actions({ of, buttons = of.length, quiet }: Props) {
  const can = useCan();
  const { message } = App.useApp();
  // The action is kept as it was when chosen, so a refresh cannot change what a dialog does.
  const [chosen, setChosen] = useState<Action>();
  const offered = of.filter((action) => can(action.role) && !action.hidden);

  const start = (action: Action) => {
    setChosen(action);
    if (typeof action.does !== "function") return;
    void action
      .does()
      .catch((error) => void message.error(explain(error), 8))
      .finally(() => {
        setChosen((current) => (current === action ? undefined : current));
        void queries.invalidateQueries();
      });
  };

  const menu = offered.slice(buttons).map((action) => ({
    key: action.label,
    label: action.label,
    danger: action.danger,
    onClick: () => start(action),
  }));
  return (
    <div className={quiet ? "row-actions" : "row"}>
      {offered.slice(0, buttons).map((action) => (
        <Button
          key={action.label}
          type={quiet ? "link" : action.primary ? "primary" : "default"}
          size={quiet ? "small" : undefined}
          danger={action.danger}
          loading={chosen?.label === action.label && typeof action.does === "function"}
          onClick={() => start(action)}
        >
          {action.label}
        </Button>
      ))}
      {menu.length > 0 && (
        <Dropdown menu={{ items: menu }} trigger={["click"]} placement="bottomRight" autoFocus destroyOnHidden>
          <Button
            type={quiet ? "text" : "default"}
            size={quiet ? "small" : undefined}
            icon={<EllipsisOutlined />}
            aria-label={t("More", "更多操作")}
          />
        </Dropdown>
      )}
      {chosen && <Opened action={chosen} onClose={() => setChosen(undefined)} />}
    </div>
  );
}

function Opened({ action: { label, danger, does }, onClose }: { action: Action; onClose: () => void }) {
  if (typeof does === "function") return null;
  if ("submit" in does) return <FormDialog {...does} verb={label} danger={danger} onClose={onClose} />;
  return (
    <Modal open title={label} width={760} footer={null} onCancel={onClose}>
      {does.shows}
    </Modal>
  );
}
