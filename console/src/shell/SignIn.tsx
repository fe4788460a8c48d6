import { useMutation } from "@tanstack/react-query";
import { Button, Form, Input } from "antd";
import { api, token } from "../api/client";
import { t } from "../lib/language";
import { Notice } from "../ui/Notice";
import { explain } from "../ui/states";
import { Brand, Preferences } from "./parts";

export function SignIn() {
  const signIn = useMutation({
    mutationFn: (secret: string) => api.GET("/me", { headers: { Authorization: `Bearer ${secret}` } }),
    onSuccess: (_, secret) => token.set(secret),
  });
  const rules = [
    { required: true, message: t("Paste your token", "请输入访问令牌") },
    { pattern: /^\s*[!-~][ -~]*\s*$/, message: t("That is not a token", "令牌格式不正确") },
  ];

  return (
    <main className="sign-in">
      <title>{t("Sign in · simpoll", "登录 · simpoll")}</title>
      <div className="sign-in-preferences">
        <Preferences />
      </div>
      <div className="panel">
        <Brand />
        <h1>{t("Sign in", "登录控制台")}</h1>
        <p className="muted">
          {t("Real-name status, usage and stops of your SIM fleet.", "物联网卡实名、流量与停复机，一处掌握。")}
        </p>
        <Form<{ secret: string }>
          layout="vertical"
          size="large"
          requiredMark={false}
          onFinish={({ secret }) => signIn.mutate(secret.trim())}
        >
          <Form.Item name="secret" label={t("Access token", "访问令牌")} rules={rules}>
            <Input type="password" autoFocus autoComplete="current-password" />
          </Form.Item>
          {signIn.error && <Notice tone="bad">{explain(signIn.error)}</Notice>}
          <Button type="primary" htmlType="submit" block loading={signIn.isPending}>
            {t("Sign in", "登录")}
          </Button>
        </Form>
        <p className="muted small">
          {t("No token? Ask an administrator, or run ", "没有令牌？请联系管理员，或在服务器上执行 ")}
          <code>simpoll token create</code>
        </p>
      </div>
    </main>
  );
}
