export const STYLE = `
:root { color-scheme: light dark; --bad: #c62828; --good: #2e7d32; --info: #1565c0; --line: #8884 }
@media (prefers-color-scheme: dark) { :root { --bad: #ef9a9a; --good: #a5d6a7; --info: #90caf9 } }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 70rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.4rem; color: var(--good) }
h1.bad { color: var(--bad) }
h2 { border-bottom: 1px solid var(--line); margin-top: 2rem }
h1, h3, td, li { overflow-wrap: anywhere }
table { border-collapse: collapse }
th, td { text-align: left; vertical-align: top; padding: .15rem .8rem .15rem 0 }
th { white-space: nowrap }
pre, code, .event { font: 13px/1.4 ui-monospace, monospace }
pre { margin: 0; white-space: pre-wrap; max-height: 16rem; overflow: auto }
.steps { width: 100%; table-layout: fixed }
.steps th { white-space: normal }
.steps tr { border-top: 1px solid var(--line) }
.steps :is(th, td):first-child { width: 2rem; padding-left: .4rem }
.diverges { background: #e5393522; font-weight: bold }
.diverges pre { font-weight: bold }
.event { display: inline-block; margin: 1px 3px 1px 0; padding: 0 .35em; border: 1px solid var(--line); border-radius: 3px }
.record { color: var(--info); border-color: var(--info) }
.sync { color: var(--good); border-color: var(--good); font-weight: bold }
.crash { color: Canvas; background: var(--bad); border-color: var(--bad); font-weight: bold }
.lost { text-decoration: line-through; border-style: dashed }
.missing, .never { color: var(--bad) }
.extra { color: var(--good) }
.situations { columns: 19rem; column-gap: 3rem; list-style: none; padding: 0 }
.situations li { display: flex; justify-content: space-between; break-inside: avoid; border-bottom: 1px dotted var(--line) }
`;
