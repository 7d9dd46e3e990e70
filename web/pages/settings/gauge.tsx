export function Gauge({ label, used, of }: { label: string; used: number; of: number }) {
  const tone = used >= of ? "bad" : used >= 0.8 * of ? "warn" : "accent";
  return <progress className={`gauge tone-${tone}`} aria-label={label} value={used >= of ? 1 : used / of} />;
}
