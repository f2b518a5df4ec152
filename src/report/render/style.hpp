// The style sheets of pages and charts. Every colour is a variable with a light and a dark value.
#pragma once

#include <string_view>

namespace meshplan {

// The classes c0 to c11 set `color`; marks are drawn in `currentColor`.
inline constexpr int kChartColours = 12;

inline constexpr std::string_view kChartStyle = R"(
:root { color-scheme: light dark;
  --page: #f4f5f7; --card: #fff; --ink: #1b2330; --dim: #5d6878; --rule: #e1e5eb; --wash: #f1f4f9;
  --good: #157347; --warning: #96600a; --bad: #c22f2f; --muted: #aab3c0;
  --c0: #2f6fde; --c1: #14a394; --c2: #e8a317; --c3: #8b5cd6; --c4: #e2603b; --c5: #63b4ee;
  --c6: #d6569b; --c7: #7bab33; --c8: #9c6b45; --c9: #24527a; --c10: #9aa5b4; --c11: #b79be8; }
@media screen and (prefers-color-scheme: dark) { :root {
  --page: #0f131a; --card: #181e28; --ink: #e5e9f0; --dim: #98a3b3; --rule: #2a3341; --wash: #202938;
  --good: #5cc98d; --warning: #efb553; --bad: #f47d76; --muted: #566174;
  --c0: #5b93f5; --c1: #2bbfae; --c2: #efb53e; --c3: #a47ee8; --c4: #f07d5a; --c5: #8ccbf7;
  --c6: #e679b3; --c7: #96c451; --c8: #bd8c63; --c9: #4477a6; --c10: #717e91; --c11: #cbb5f2; } }
svg text { font: 13px system-ui, -apple-system, "Segoe UI", Roboto, sans-serif; fill: var(--dim); }
svg text.ink { fill: var(--ink); } svg text.limit { fill: var(--bad); }
svg text.inside { fill: #fff; font-size: 11px; pointer-events: none; }
svg .grid { stroke: var(--rule); } svg .wash { fill: var(--wash); } svg .paper { fill: var(--card); }
svg line.limit { stroke: var(--bad); stroke-width: 1.5; stroke-dasharray: 6 4; }
svg .mark { fill: currentColor; } svg circle.mark { stroke: var(--card); } svg .faint { opacity: .55; }
svg .curve { fill: none; stroke: currentColor; stroke-width: 2; stroke-linejoin: round; }
svg .muted { color: var(--muted); } svg .curve.muted { stroke-dasharray: 5 4; stroke-width: 1.5; }
.c0 { color: var(--c0); } .c1 { color: var(--c1); } .c2 { color: var(--c2); } .c3 { color: var(--c3); }
.c4 { color: var(--c4); } .c5 { color: var(--c5); } .c6 { color: var(--c6); } .c7 { color: var(--c7); }
.c8 { color: var(--c8); } .c9 { color: var(--c9); } .c10 { color: var(--c10); } .c11 { color: var(--c11); }
)";

inline constexpr std::string_view kPageStyle = R"(
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--ink); overflow-wrap: anywhere;
  font: 15px/1.5 system-ui, -apple-system, "Segoe UI", Roboto, sans-serif; }
main { max-width: 1060px; margin: 0 auto; padding: 36px 20px; }
h1 { margin: 0; font-size: 30px; line-height: 1.2; letter-spacing: -.02em; }
h2 { margin: 0; font-size: 18px; letter-spacing: -.01em; }
header p { margin: 6px 0 22px; color: var(--dim); font-size: 16px; }
section, .tiles > div { background: var(--card); border: 1px solid var(--rule); border-radius: 10px; }
section { margin: 16px 0; padding: 20px 24px; break-inside: avoid; }
section > * { margin: 0; } p.dim + p.dim { margin-top: 2px; } section > * + * { margin-top: 12px; }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(160px, 1fr)); gap: 12px; margin: 16px 0; }
.tiles > div { padding: 14px 18px; } .tiles dd { margin: 0; }
.tiles b { display: block; font-size: 26px; font-weight: 650; line-height: 1.3; letter-spacing: -.02em; }
.tiles dt, .tiles .dim { font-size: 13px; }
.facts { display: grid; grid-template-columns: max-content 1fr; gap: 4px 24px; } .facts dd { margin: 0; }
dt, th, figcaption, footer, .dim { color: var(--dim); }
.strong { font-weight: 650; } .good { color: var(--good); } .warning { color: var(--warning); }
.bad { color: var(--bad); }
.scroll, pre { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { padding: 6px 8px; text-align: left; border-bottom: 1px solid var(--rule); overflow-wrap: normal; }
th { font-size: 12.5px; font-weight: 600; vertical-align: bottom; } tbody tr:last-child td { border: 0; }
tbody tr:hover { background: var(--wash); } .right { text-align: right; } td.right { white-space: nowrap; }
.bars td { border: 0; padding: 3px 8px; white-space: nowrap; } .bars td:first-child { padding-left: 0; }
.bars td:last-child { width: 60%; } .bars div { height: 14px; border-radius: 3px; background: currentColor; }
.right + .left { padding-left: 24px; }
pre { padding: 12px 14px; border-radius: 8px; background: var(--wash); font: 13px/1.5 ui-monospace, Menlo, monospace; }
figure svg { display: block; width: 100%; min-width: 680px; height: auto; }
figcaption, footer, p.dim { font-size: 13px; } figcaption { margin-top: 6px; } footer { text-align: center; }
@media (max-width: 600px) { section { padding: 14px; } .facts { grid-template-columns: 1fr; } }
)";

}  // namespace meshplan
