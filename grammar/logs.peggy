// The block of a policy that says how log lines are read.

Logs
  = name:("logs"i End { construct = 'logs'; return { text: 'logs', span: span() }; })
    (_ "{" / "" { expected(`"${OPEN}"`); }) _ lines:(@LogsLine _ ([;,] _)?)* close:"}"? {
      if (!close) fail('"logs" is never closed', name.span, `add "${CLOSE}" after its last line`);
      return { kind: 'logs', name, lines };
    }

LogsLine
  = "format"i End @(_ @LogsText / Gap @PresetName / "" { expected('a format in quotes, or combined, syslog or logfmt'); })
  / "mask"i End pattern:(_ @LogsText / "" { expected('a regular expression in quotes'); }) {
      return { kind: 'mask', text: pattern.text, span: pattern.span };
    }
  / "templates"i End list:(_ @TemplatesClause)* { return { kind: 'templates', ...clauses(list), span: span() }; }
  / !(("stream"i / "precompute"i) End) word:Word {
      fail(`unknown word "${word}"`, span(), suggest(word, ['format', 'mask', 'templates'], `for example: ${USAGE.logs}`));
    }
  / !("}" / Word) (&. { expected(`another line or "${CLOSE}"`); }) .

LogsText = text:Text { return { kind: 'format', text, quoted: true, span: span() }; }

PresetName = text:Word { return { kind: 'format', text, quoted: false, span: span() }; }

TemplatesClause
  = word:$("similarity"i / "depth"i) End value:NeedNumber { return { word: word.toLowerCase(), value, span: span() }; }

FromLogs
  = _ "from"i End (_ "logs"i End / "" { expected('"logs"', 'for example: stream web from logs { key route }'); }) exact:Exact? {
      return { ...exact, fromLogs: true };
    }
