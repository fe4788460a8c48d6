import { Input, Switch } from "antd";
import { api, type Schema } from "../../api/client";
import { list } from "../../lib/format";
import { t } from "../../lib/language";
import type { Terms } from "../../lib/terms";
import { WORDS } from "../../lib/words";
import { asking } from "../../ui/Actions";
import type { Field } from "../../ui/FormDialog";
import { Choice, WholeNumber, WordsInput } from "../../ui/inputs";
import { List } from "../../ui/List";
import { Panel } from "../../ui/Page";
import { Named, Noted } from "../../ui/values";
import { Health, receiverActions } from "./receivers";

type Kind = Schema["ChannelKind"];
type Values = Omit<Schema["ChannelTerms"], "settings"> &
  Schema["EmailSettings"] & { kind: Kind; url: string; secret: string; replaces: boolean };

const KINDS = {
  dingtalk: t("DingTalk", "钉钉机器人"),
  wecom: t("WeCom", "企业微信机器人"),
  feishu: t("Feishu", "飞书机器人"),
  email: t("Email", "邮件"),
  webhook: "Webhook",
} satisfies Terms<Kind>;

const LANGUAGES = { zh: "中文", en: "English" };
const TLS = { tls: "TLS", starttls: "STARTTLS", none: t("None", "不加密") } satisfies Terms<Schema["EmailTls"]>;
const LANGUAGE = t("Language", "消息语言");
const SECRET = { name: "secret", label: t("Signing secret", "加签密钥") } as const;

const among = (...kinds: Kind[]) => ({
  when: ({ kind, replaces }: Partial<Values>) => replaces && kinds.includes(kind!),
});
const EMAIL = { ...among("email"), half: true };

const BASICS: Field<Values>[] = [
  { name: "name", label: WORDS.name, required: true },
  { name: "language", label: LANGUAGE, input: <Choice of={LANGUAGES} />, half: true },
  { name: "enabled", label: WORDS.enabled, input: <Switch />, half: true },
];

const SETTINGS: Field<Values>[] = [
  { name: "kind", label: WORDS.kind, input: <Choice of={KINDS} />, when: ({ replaces }) => replaces },
  {
    name: "url",
    label: t("Webhook address", "Webhook 地址"),
    required: true,
    ...among("dingtalk", "wecom", "feishu", "webhook"),
  },
  { ...SECRET, help: t("Only if the robot has one.", "机器人开启了加签时填写。"), ...among("dingtalk", "feishu") },
  {
    ...SECRET,
    help: t("whsec_ and the Base64 of 24 to 64 random bytes.", "格式为 whsec_ 加 24–64 字节随机数的 Base64。"),
    required: true,
    ...among("webhook"),
  },
  { name: "host", label: t("SMTP server", "SMTP 服务器"), required: true, ...EMAIL },
  { name: "port", label: t("Port", "端口"), input: <WholeNumber min={1} max={65535} />, ...EMAIL },
  { name: "username", label: t("User name", "用户名"), ...EMAIL },
  {
    name: "password",
    label: t("Password", "密码 / 授权码"),
    input: <Input type="password" autoComplete="new-password" />,
    ...EMAIL,
  },
  { name: "tls", label: t("Encryption", "加密方式"), input: <Choice of={TLS} />, required: true, ...EMAIL },
  { name: "from", label: t("From", "发件人"), required: true, ...EMAIL },
  { name: "to", label: t("To", "收件人"), input: <WordsInput />, required: true, ...among("email") },
];

const CREATE = asking<Values>({
  label: t("New channel", "添加通知方式"),
  role: "admin",
  confirm: WORDS.create,
  fields: [...BASICS, ...SETTINGS],
  initial: { replaces: true, enabled: true, language: t("en", "zh"), kind: "dingtalk", tls: "tls" },
  submit: (values) => api.POST("/alerts/channels", { body: toTerms(values) }),
});

export function Channels() {
  return (
    <Panel
      flush
      title={t("Channels", "通知方式")}
      about={t(
        "Addresses and secrets cannot be read back once they are saved.",
        "地址和密钥保存后不可查看，只能重新填写。",
      )}
      actions={[CREATE]}
    >
      <List
        source={["channels"]}
        load={() => api.GET("/alerts/channels")}
        rowKey={(channel) => channel.id}
        columns={[
          [WORDS.name, (channel) => <Named {...channel} />, "prose"],
          [WORDS.kind, (channel) => <Noted note={list(channel.recipients)}>{KINDS[channel.kind]}</Noted>, "prose"],
          [LANGUAGE, (channel) => LANGUAGES[channel.language]],
          [WORDS.state, (channel) => <Health of={channel} />, "prose"],
        ]}
        actions={(channel) => receiverActions("/alerts/channels/{id}", channel, edit(channel))}
        empty={t("There is no channel, so nobody hears of an alert.", "尚未添加通知方式，告警不会通知到任何人。")}
      />
    </Panel>
  );
}

function edit(channel: Schema["AlertChannel"]) {
  const replaces = {
    name: "replaces",
    label: t("Enter a new address", "重新填写地址和密钥"),
    input: <Switch />,
  } as const;
  return asking<Values>({
    label: WORDS.edit,
    role: "admin",
    title: channel.name,
    confirm: WORDS.save,
    fields: [...BASICS, replaces, ...SETTINGS],
    initial: { ...channel, replaces: false, tls: "tls", to: channel.recipients },
    submit: (values) =>
      api.PUT("/alerts/channels/{id}", { params: { path: { id: channel.id } }, body: toTerms(values) }),
  });
}

/** The form has sent only the fields that apply to the chosen kind. */
function toTerms({ name, enabled, language, ...rest }: Values): Schema["ChannelTerms"] {
  const settings = rest.kind && ({ ...rest, replaces: undefined } as Schema["Channel"]);
  return { name, enabled, language, settings };
}
