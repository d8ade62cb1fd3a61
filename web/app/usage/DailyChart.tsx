import type { UsageSeriesView } from '@grove/contracts';
import { useState } from 'react';
import { baseName, UNKNOWN } from '../ui/format';
import type { Metric } from './metrics';

/** One for each colour in usage.css. Further groups share the last. */
const COLOURS = 6;
const shortDay = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', timeZone: 'UTC' });
const formatDay = (day: string) => shortDay.format(new Date(day));

const sum = (values: (number | null | undefined)[]) =>
  values.reduce<number>((total, value) => total + (value ?? 0), 0);

function layersOf({ groups, days }: UsageSeriesView) {
  const own = groups.length > COLOURS ? groups.slice(0, COLOURS - 1) : groups;
  const rest = groups.slice(own.length);
  const layers = own.map(({ key, label, total, points }) => ({
    key,
    label: label.startsWith('/') ? baseName(label) : label,
    total,
    values: points.map((point) => point.value),
  }));
  const values = days.map((_, day) => sum(rest.map((group) => group.points[day]?.value)));
  return rest.length > 0
    ? [...layers, { key: '', label: `${rest.length} others`, total: sum(values), values }]
    : layers;
}

/** The smallest round number that is at least `value`. */
function roundUp(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(value || 1));
  return ([1, 1.5, 2, 3, 4, 6, 8].find((step) => step * unit >= value) ?? 10) * unit;
}

/** Stacked bars by day. The legend gives totals, or the figures of the day that is pointed at. */
export function DailyChart({ series, metric }: { series: UsageSeriesView; metric: Metric }) {
  const [pointed, setPointed] = useState<number>();
  const { days } = series;
  const layers = layersOf(series);
  const totals = days.map((_, day) => sum(layers.map((layer) => layer.values[day])));
  const top = roundUp(Math.max(0, ...totals));
  const ticks = [
    ...new Set([0, 0.25, 0.5, 0.75, 1].map((share) => days[Math.round(share * (days.length - 1))])),
  ];
  const pointedDay = pointed === undefined ? undefined : days[pointed];
  return (
    <figure className="chart">
      <div className="chart-scale muted small numeric" aria-hidden>
        {[1, 0.5, 0].map((share) => (
          <span key={share}>{metric.format(top * share)}</span>
        ))}
      </div>
      <div
        className="chart-plot"
        role="img"
        aria-label={`${metric.label} by day. The highest is ${metric.format(Math.max(0, ...totals))}.`}
        onPointerLeave={(event) => event.pointerType === 'mouse' && setPointed(undefined)}
      >
        {days.map((day, place) => (
          <div
            key={day}
            className="chart-day"
            data-pointed={place === pointed || undefined}
            onPointerEnter={() => setPointed(place)}
          >
            {layers.map(
              ({ key, values }, colour) =>
                !!values[place] && (
                  <span
                    key={key}
                    data-colour={colour}
                    style={{ height: `${(values[place] / top) * 100}%` }}
                  />
                ),
            )}
          </div>
        ))}
      </div>
      <div className="chart-days muted small" aria-hidden>
        {ticks.map((day) => day && <span key={day}>{formatDay(day)}</span>)}
      </div>
      <figcaption className="row wrap small">
        <strong>{pointedDay ? formatDay(pointedDay) : 'In all'}</strong>
        {layers.map(({ key, label, total, values }, colour) => {
          const value = pointed === undefined ? total : values[pointed];
          return (
            <span key={key} className="row">
              <span className="dot" data-colour={colour} /> {label}{' '}
              <span className="muted numeric">{value == null ? UNKNOWN : metric.format(value)}</span>
            </span>
          );
        })}
      </figcaption>
    </figure>
  );
}
