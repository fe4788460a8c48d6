import { App, ConfigProvider, theme, type ThemeConfig } from "antd";
import english from "antd/es/locale/en_US";
import chinese from "antd/es/locale/zh_CN";
import "dayjs/locale/zh-cn";
import { type ReactNode, useLayoutEffect } from "react";
import { t } from "../lib/language";
import { usePalette } from "./palette";

export function Theme({ children }: { children: ReactNode }) {
  const { isDark, palette } = usePalette();

  useLayoutEffect(() => {
    const { style } = document.documentElement;
    style.colorScheme = isDark ? "dark" : "light";
    for (const [name, colour] of Object.entries(palette)) style.setProperty(`--${name}`, colour);
  }, [isDark, palette]);

  const colours = {
    colorPrimary: palette.brand,
    colorLink: palette.brand,
    colorSuccess: palette.good,
    colorWarning: palette.warn,
    colorError: palette.bad,
    colorInfo: palette.info,
  };
  const config: ThemeConfig = {
    // The library would shade these colours, and lose their contrast.
    algorithm: (seed) => ({ ...(isDark ? theme.darkAlgorithm : theme.defaultAlgorithm)(seed), ...colours }),
    token: {
      ...colours,
      colorText: palette.text,
      colorTextSecondary: palette.muted,
      colorTextTertiary: palette.muted,
      colorTextDescription: palette.muted,
      colorTextPlaceholder: palette.muted,
      colorBgContainer: palette.surface,
      colorBgElevated: palette.raised,
      colorBorder: palette.edge,
      colorBorderSecondary: palette.line,
      colorPrimaryBorder: palette.brand,
      controlItemBgActive: palette.sunken,
      controlItemBgActiveHover: palette.sunken,
      controlOutline: `${palette.brand}33`,
      borderRadius: 7,
      controlHeight: 34,
      fontFamily: "var(--font)",
      motion: !matchMedia("(prefers-reduced-motion: reduce)").matches,
    },
    components: {
      Button: {
        primaryColor: palette.onBrand,
        dangerColor: palette.onBrand,
        primaryShadow: "none",
        defaultShadow: "none",
        dangerShadow: "none",
        fontWeight: 500,
      },
      Form: { itemMarginBottom: 16, verticalLabelPadding: "0 0 4px" },
      Segmented: { trackBg: palette.sunken, itemSelectedBg: palette.surface },
      Table: {
        headerBg: palette.surface,
        headerColor: palette.muted,
        headerSplitColor: "transparent",
        rowHoverBg: palette.page,
        cellPaddingBlock: 11,
        cellPaddingInline: 14,
      },
    },
  };

  return (
    <ConfigProvider theme={config} locale={t(english, chinese)} button={{ autoInsertSpace: false }}>
      <App>{children}</App>
    </ConfigProvider>
  );
}
