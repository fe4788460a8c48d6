import dayjs from "dayjs";
import { BarChart, LineChart } from "echarts/charts";
import { GridComponent, TooltipComponent } from "echarts/components";
import { type ECharts, init, use as register } from "echarts/core";
import { CanvasRenderer } from "echarts/renderers";
import { useEffect, useRef } from "react";
import { NONE } from "../lib/format";
import { usePalette } from "../shell/palette";
import type { ChartProps } from "./Chart";

register([BarChart, LineChart, GridComponent, TooltipComponent, CanvasRenderer]);

export default function ChartCanvas({ label, kind, points, format }: ChartProps) {
  const { palette } = usePalette();
  const element = useRef<HTMLDivElement>(null);
  const chart = useRef<ECharts>(null);

  useEffect(() => {
    const instance = (chart.current = init(element.current));
    const resizing = new ResizeObserver(() => instance.resize());
    resizing.observe(element.current!);
    return () => {
      resizing.disconnect();
      instance.dispose();
    };
  }, []);

  useEffect(() => {
    const text = { color: palette.muted, fontSize: 12 };
    const daily = kind === "bar";
    const timeLabels = { year: "{MM}-{dd}", month: "{MM}-{dd}", day: "{MM}-{dd}", hour: "{HH}:{mm}" };
    const option = {
      animation: false,
      color: [palette.chart],
      textStyle: { fontFamily: getComputedStyle(element.current!).fontFamily },
      grid: { left: 0, right: 8, top: 12, bottom: 0 },
      tooltip: {
        trigger: "axis",
        confine: true,
        backgroundColor: palette.raised,
        borderColor: palette.line,
        textStyle: { color: palette.text },
        valueFormatter: (value: unknown) => (typeof value === "number" ? format(value) : NONE),
      },
      xAxis: {
        type: daily ? "category" : "time",
        // A lone point would otherwise get an axis two days long.
        min: daily ? undefined : ({ min, max }: { min: number; max: number }) => Math.min(min, max - 60_000),
        max: daily ? undefined : "dataMax",
        axisLine: { lineStyle: { color: palette.edge } },
        axisTick: { show: false },
        axisLabel: {
          ...text,
          hideOverlap: true,
          formatter: daily ? (day: string) => dayjs(day).format("MM-DD") : timeLabels,
        },
      },
      yAxis: {
        splitNumber: 3,
        axisLabel: { ...text, formatter: format },
        splitLine: { lineStyle: { color: palette.line } },
      },
      series: {
        type: kind,
        name: label,
        data: points,
        showSymbol: points.length < 3,
        symbol: "circle",
        lineStyle: { width: 2 },
        areaStyle: { opacity: 0.07 },
        barMaxWidth: 18,
        itemStyle: { borderRadius: [3, 3, 0, 0] },
      },
    };
    chart.current?.setOption(option, { replaceMerge: "series" });
  }, [label, kind, points, format, palette]);

  return <div ref={element} />;
}
