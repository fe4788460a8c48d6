import { lazy, Suspense } from "react";

export interface ChartProps {
  /** What the chart shows: in its tooltip, and for those who cannot see it. */
  label: string;
  kind: "line" | "bar";
  points: [time: string | number, value: number | null][];
  format: (value: number) => string;
}

// The chart library is as large as the rest of the console, and no page waits for it.
const Canvas = lazy(() => import("./ChartCanvas"));

export function Chart(props: ChartProps) {
  return (
    <div className="chart" role="img" aria-label={props.label}>
      <Suspense>
        <Canvas {...props} />
      </Suspense>
    </div>
  );
}
