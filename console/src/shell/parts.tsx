import { MoonOutlined, SunOutlined } from "@ant-design/icons";
import { Button } from "antd";
import { switchLanguage, t } from "../lib/language";
import { usePalette } from "./palette";

export function Brand() {
  return (
    <div className="brand">
      <img src="/logo.svg" alt="" width={28} height={28} />
      simpoll
    </div>
  );
}

export function Preferences() {
  const { isDark, switchTheme } = usePalette();
  const otherTheme = isDark ? t("Light theme", "浅色模式") : t("Dark theme", "深色模式");
  return (
    <>
      <Button type="text" lang={t("zh-CN", "en")} onClick={switchLanguage}>
        {t("中文", "English")}
      </Button>
      <Button
        type="text"
        icon={isDark ? <SunOutlined /> : <MoonOutlined />}
        aria-label={otherTheme}
        title={otherTheme}
        onClick={switchTheme}
      />
    </>
  );
}
