// A list's filter lives in the address, so that it can be bookmarked and passed on.

import { Button, Input, Select } from "antd";
import { type ReactNode, useState } from "react";
import { useSearchParams } from "react-router";
import { t } from "../lib/language";
import { labelOf, type Terms } from "../lib/terms";

interface Condition {
  label: string;
  /** With this it is a choice, and otherwise text. */
  of?: Terms;
  /** The API takes it as a number or a boolean. */
  typed?: boolean;
  /** It shows only while it is set, or after "More filters" is pressed. */
  rare?: boolean;
}

export type Conditions<F> = { [Name in keyof F]?: Condition };

export function useFilter<F extends object>(conditions: Conditions<F>) {
  const [params] = useSearchParams();
  const entries = Object.entries(conditions as Record<string, Condition>).flatMap(([name, condition]) => {
    const text = params.get(name);
    return text ? [[name, condition.typed ? parse(text) : text]] : [];
  });
  const filter = Object.fromEntries(entries) as F;
  const noMatch = entries.length > 0 ? t("Nothing matches this filter.", "没有符合筛选条件的记录。") : undefined;
  return { filter, noMatch };
}

export function Filters<F>({ conditions, children }: { conditions: Conditions<F>; children?: ReactNode }) {
  const [params, setParams] = useSearchParams();
  const [showsRare, setShowsRare] = useState(false);
  const names = Object.keys(conditions);
  const set = (names: string[], value?: string) => {
    const next = new URLSearchParams(params);
    for (const name of names) {
      if (value) next.set(name, value);
      else next.delete(name);
    }
    if (String(next) !== String(params)) setParams(next);
  };

  const shown = Object.entries(conditions as Record<string, Condition>).filter(
    ([name, { rare }]) => !rare || showsRare || params.get(name),
  );
  const controls = shown.map(([name, { label, of }]) => {
    const value = params.get(name) || undefined;
    const common = { "aria-label": label, placeholder: label, allowClear: true };
    return of ? (
      <Select
        key={name}
        {...common}
        virtual={false}
        popupMatchSelectWidth={false}
        options={Object.keys(of).map((value) => ({ value, label: labelOf(of, value) }))}
        value={value}
        onChange={(chosen?: string) => set([name], chosen)}
      />
    ) : (
      <Input
        key={`${name}=${value}`}
        {...common}
        className={["search", "iccid"].includes(name) ? "long" : undefined}
        defaultValue={value}
        onClear={() => set([name])}
        onBlur={(event) => set([name], event.target.value.trim())}
        onPressEnter={(event) => set([name], event.currentTarget.value.trim())}
      />
    );
  });
  return (
    <div className="filters">
      {controls}
      {shown.length < names.length && (
        <Button type="link" onClick={() => setShowsRare(true)}>
          {t("More filters", "更多筛选")}
        </Button>
      )}
      {names.some((name) => params.get(name)) && (
        <Button type="link" onClick={() => set(names)}>
          {t("Clear", "重置")}
        </Button>
      )}
      {children && <div className="row end">{children}</div>}
    </div>
  );
}

function parse(text: string) {
  return /^(0|[1-9]\d*|true|false)$/.test(text) ? (JSON.parse(text) as number | boolean) : text;
}
