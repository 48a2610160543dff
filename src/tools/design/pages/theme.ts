/** The default CSS, for Markdown pages, the list of designs, and HTML that has no styles of its own. */
export const THEME = `
:root{color-scheme:light dark;--paper:#fdfdfc;--ink:#1e2329;--quiet:#5d6672;--line:#dfe2e6;--panel:#f3f4f6;
--accent:#1f5fc4;--keyword:#a3299b;--string:#1a7040;--number:#a84b00}
@media screen and (prefers-color-scheme:dark){:root{--paper:#14171c;--ink:#e1e5ea;--quiet:#98a2b0;--line:#2e353f;
--panel:#1d222a;--accent:#82b4ff;--keyword:#e39be0;--string:#8bd3a2;--number:#f2b279}}
*{box-sizing:border-box}
body{max-width:50rem;margin:0 auto;padding:clamp(1.5rem,6vw,4rem) 1.5rem 5rem;background:var(--paper);color:var(--ink);
font:1rem/1.65 system-ui,-apple-system,"Segoe UI",Roboto,sans-serif;overflow-wrap:break-word}
h1,h2,h3,h4,h5,h6{position:relative;margin:2em 0 .6em;line-height:1.25;scroll-margin-top:1rem}
h1{font-size:clamp(1.8rem,6vw,2.4rem);letter-spacing:-.02em}
h1:first-child{margin-top:0}
h2{padding-bottom:.3em;border-bottom:1px solid var(--line);font-size:1.45rem;letter-spacing:-.01em}
a[href]{color:var(--accent);text-underline-offset:.15em}
a.anchor{position:absolute;right:100%;padding-right:.2em;color:var(--quiet);font-weight:400;text-decoration:none;opacity:0}
a.anchor::before{content:"#"}
:hover>a.anchor,a.anchor:focus{opacity:1}
img,video{max-width:100%;height:auto}
hr{margin:2.5rem 0;border:0;border-top:1px solid var(--line)}
blockquote{margin:1.25rem 0;padding:0 1rem;border-left:3px solid var(--accent);color:var(--quiet)}
code,kbd,pre{font-family:ui-monospace,SFMono-Regular,Menlo,Consolas,"DejaVu Sans Mono",monospace;font-size:.875em}
code,kbd{padding:.12em .35em;border-radius:4px;background:var(--panel)}
kbd{border:1px solid var(--line)}
pre{margin:1.25rem 0;padding:1rem;overflow-x:auto;border:1px solid var(--line);border-radius:8px;background:var(--panel);line-height:1.55}
pre code{padding:0;background:none;font-size:inherit}
table{display:block;max-width:100%;margin:1.25rem 0;overflow-x:auto;border-collapse:collapse;font-size:.94rem}
th,td{padding:.5rem .9rem;border-bottom:1px solid var(--line)}
th{background:var(--panel)}
th:not([align]){text-align:start}
li{margin:.2rem 0}
li:has(>input:first-child,>p>input:first-child){list-style:none}
li>input:first-child,li>p>input:first-child{margin:0 .35em 0 -1.4em}
summary{cursor:pointer;font-weight:600}
.quiet{color:var(--quiet);font-size:.9rem}
.missing{padding:.15em .5em;border:1px dashed var(--quiet);border-radius:4px;color:var(--quiet)}
.contents{margin:1.5rem 0;padding:.7rem 1rem;border:1px solid var(--line);border-radius:8px;font-size:.9rem}
.contents a{display:block;margin:.3rem 0;text-decoration:none}
@media (min-width:82rem){.contents{position:fixed;top:2.5rem;left:calc(50% + 26rem);width:14rem;max-height:85vh;
overflow-y:auto;border-width:0 0 0 1px;border-radius:0}}
.diagram{margin:1.5rem 0;overflow-x:auto;text-align:center}
.diagram pre,.diagram .quiet{text-align:start;white-space:pre-wrap}
.hljs-comment,.hljs-quote,.hljs-meta{color:var(--quiet)}
.hljs-keyword,.hljs-selector-tag,.hljs-name,.hljs-deletion{color:var(--keyword)}
.hljs-string,.hljs-regexp,.hljs-addition{color:var(--string)}
.hljs-number,.hljs-literal,.hljs-built_in,.hljs-type,.hljs-variable{color:var(--number)}
.hljs-title,.hljs-attr,.hljs-attribute,.hljs-section,.hljs-selector-class{color:var(--accent)}
@media print{.contents{display:none}pre{white-space:pre-wrap}}
`;
