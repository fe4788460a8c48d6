// Small displays of single values.

import { Fragment, type ReactNode } from "react";
import { Link } from "react-router";
import { dateTime, NONE, relative } from "../lib/format";
import { t } from "../lib/language";
import { labelOf, type Terms, type Tone, toneOf } from "../lib/terms";

export function Pill({ tone = "plain", children }: { tone?: Tone; children: ReactNode }) {
  return <span className={`pill ${tone}`}>{children}</span>;
}

export function Status<K extends string | number>({ of, value }: { of: Terms<K>; value: K }) {
  return <Pill tone={toneOf(of, value)}>{labelOf(of, value)}</Pill>;
}

export function Tags({ tags }: { tags: string[] }) {
  const shown = tags.map((tag) => (
    <span key={tag} className="tag">
      {tag}
    </span>
  ));
  return tags.length > 0 ? <span className="pills">{shown}</span> : NONE;
}

export function When({ at }: { at: string | null | undefined }) {
  if (!at) return NONE;
  return (
    <time dateTime={at} title={dateTime(at)}>
      {relative(at)}
    </time>
  );
}

/** People tell cards apart by their last digits, so those stand out. */
export function CardLink({ iccid }: { iccid: string }) {
  return (
    <Link className="iccid" to={`/cards/${iccid}`} aria-label={iccid}>
      {iccid.slice(0, -6)}
      <b>{iccid.slice(-6)}</b>
    </Link>
  );
}

/** A value with a quieter second line. */
export function Noted({ note, children }: { note: ReactNode; children: ReactNode }) {
  return (
    <>
      <div>{children}</div>
      {note && <div className="muted small">{note}</div>}
    </>
  );
}

export function Bar({ share, label, tone }: { share: number; label: string; tone?: Tone }) {
  const filled = Math.round(Math.min(Math.max(share || 0, 0), 1) * 100);
  return (
    <div className={`bar ${tone ?? ""}`} role="progressbar" aria-label={label} aria-valuenow={filled}>
      <div style={{ width: `${filled}%` }} />
    </div>
  );
}

/** How worrying it is that this share of something is used. */
export function fullness(share: number): Tone | undefined {
  return share >= 1 ? "bad" : share >= 0.8 ? "warn" : undefined;
}

export function Figure(props: { label: string; value: ReactNode; note?: ReactNode; tone?: Tone }) {
  return (
    <div className="figure">
      <div className="muted">{props.label}</div>
      <div className={`figure-value ${props.tone ?? ""}`}>{props.value}</div>
      {props.note && <div className="muted small">{props.note}</div>}
    </div>
  );
}

/** A fact that is `false` does not apply, and is left out. */
export function Facts({ of }: { of: [name: string, value: ReactNode][] }) {
  return (
    <dl className="facts">
      {of
        .filter(([, value]) => value !== false)
        .map(([name, value]) => (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd>{value ?? NONE}</dd>
          </Fragment>
        ))}
    </dl>
  );
}

/** The name of something that can be switched off. */
export function Named({ name, enabled }: { name: string; enabled?: boolean }) {
  return (
    <>
      {name} {enabled === false && <Pill>{t("Off", "已停用")}</Pill>}
    </>
  );
}
