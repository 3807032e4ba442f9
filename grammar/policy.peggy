// Policies. Line ends are ordinary space, except that a name stays on the line of the word that introduces it.
{
  const { suggest, maxNesting } = options;
  const fail = (message, span, hint) => options.fail(message, span, hint, inSelect);

  const USAGE = {
    stream: 'stream trades { key symbol  value price  rollup 1m keep 30d }',
    precompute: 'precompute day_high = max(trades.price) by symbol per day',
    quota: 'quota monthly_tokens = tokens_month',
    zone: 'zone "America/New_York"',
    logs: 'logs { format "<timestamp> <level> <message>"  mask "[0-9a-f]{16}"  templates similarity 0.5 depth 4 }',
    key: 'key symbol text',
    value: 'value price real',
    field: 'field note text from meta.note',
    derive: 'derive notional = price * size',
    time: 'time from created_at',
    raw: 'raw keep 5m',
    rollup: 'rollup 1m keep 30d quantiles ms',
    quantile: 'quantile accuracy 1%',
    samples: 'samples 3 per 1m',
    anomalies: 'anomalies price log change z > 6 memory 500 warmup 200 keep 5 per 1m',
    future: 'future 5m',
    leap: 'leap 1h',
    id: 'id request_id refuse repeats 7d',
    late: 'late 48h',
    period: 'period month close 24h',
    select: 'SELECT host, avg(cpu) AS cpu FROM stream GROUP BY host WINDOW TUMBLING 5m',
  };
  const TOP_WORDS = ['stream', 'precompute', 'logs', 'quota', 'zone'];
  const LINE_WORDS = Object.keys(USAGE).filter((word) => ![...TOP_WORDS, 'select'].includes(word));
  const CLAUSE_WORDS = ['text', 'integer', 'real', 'optional', 'from', 'format', 'quantiles', 'memory', 'warmup', 'keep'];

  // Peggy needs the braces in a block of code to balance.
  const [OPEN, CLOSE] = '{}';

  let construct = 'stream';
  let nesting = 0;

  function span() {
    const { start, end } = range();
    return { start, end };
  }

  function expected(what, hint = `for example: ${USAGE[construct]}`) {
    const at = range().end;
    const [, gap, found] = /^([ \t]*)(\d+\.\d\w*|[\p{L}\p{N}_]+|[^\r\n#]?)/u.exec(input.slice(at, at + 200));
    const start = found ? at + gap.length : at;
    const quoted = found === '"' ? 'a quote' : `"${found}"`;
    fail(`expected ${what}${found ? `, but found ${quoted}` : ''}`, { start, end: start + found.length }, hint);
  }

  function clauses(list) {
    const result = {};
    for (const { word, value, span } of list) {
      if (word in result) fail(`"${word}" is given twice`, span, 'remove one of them');
      result[word] = value;
    }
    return result;
  }
}

Policy = _ @(@Declaration _ (";" _)?)*

// The rules that only fail are followed by a dot, so that Peggy sees that each repetition takes some input.
Declaration = Stream / Logs / Answer / Quota / Zone / StrayTopLevel .

StrayTopLevel
  = word:Word {
      const lower = word.toLowerCase();
      if (LINE_WORDS.includes(lower)) fail(`"${word}" belongs inside a stream`, span(), 'move it between the braces');
      fail(`unknown word "${word}"`, span(), suggest(word, [...TOP_WORDS, 'where', 'by', 'per'], 'a policy holds "stream" and "precompute" declarations'));
    }
  / &. { expected('"stream" or "precompute"', `for example: ${USAGE[construct === 'precompute' ? construct : 'stream']}`); }

Stream
  = "stream"i End &{ return (construct = 'stream'); } name:OwnName exact:Exact? fromLogs:FromLogs? where:(_ "where"i End @NeedExpression)?
    open:OpenBrace _ lines:(@Line _ ([;,] _)?)* close:"}"? {
      const next = /^[a-z]*/i.exec(input.slice(range().end, range().end + 10))[0];
      const place = next ? `before the "${next}" that follows` : 'after its last line';
      if (!close) fail(`stream "${name.text}" is never closed`, open, `add "${CLOSE}" ${place}`);
      return { kind: 'stream', name, where, lines, ...exact, ...fromLogs };
    }

Zone
  = "zone"i End Gap name:(name:Text { return { text: name, span: span() }; } / "" { expected('a zone in quotes', `for example: ${USAGE.zone}`); }) {
      return { kind: 'zone', name };
    }

OpenBrace
  = _ @("{" { return span(); })
  / "" { expected(`"${OPEN}"`); }

Line
  = &(word:Word &{ return LINE_WORDS.includes(word.toLowerCase()) && (construct = word.toLowerCase()); })
    line:(Field / Derive / Time / Raw / Rollup / Quantile / Samples / Anomalies / Guard / Id / Late / Period) { return { ...line, span: span() }; }
  / !(("stream"i / "precompute"i / "quota"i) End) word:Word {
      if (word.toLowerCase() === 'zone') fail('"zone" holds for the whole policy', span(), 'move it above the stream');
      const misplaced = CLAUSE_WORDS.includes(word.toLowerCase());
      if (misplaced) fail(`"${word}" does not belong here`, span(), `for example: ${USAGE[construct]}`);
      const hint = suggest(word, [...LINE_WORDS, ...CLAUSE_WORDS], `a line starts with one of ${LINE_WORDS.join(', ')}`);
      fail(`unknown word "${word}"`, span(), hint);
    }
  / !("}" / Word) (&. { expected(`another line or "${CLOSE}"`); }) .

Field
  = role:$("key"i / "value"i / "field"i) End name:OwnName list:(_ @FieldClause)* expression:(_ "=" @NeedExpression)? {
      const { type = null, optional = false, from = null } = clauses(list);
      return { kind: 'field', role: role.toLowerCase(), name, type, optional, from, expression };
    }

FieldClause
  = ("text"i / "integer"i / "real"i) End { return { word: 'type', value: { text: text().toLowerCase(), span: span() }, span: span() }; }
  / "optional"i End { return { word: 'optional', value: true, span: span() }; }
  / value:From { return { word: 'from', value, span: span() }; }

From = "from"i End @(Gap @InputPath / "" { expected('the name of an input field'); })

InputPath = head:(Quoted / InputWord) tail:("." @(Quoted / InputWord) / Index)* { return [head, ...tail]; }

InputWord = $([@$-] / WordPart)+

Derive
  = "derive"i End name:OwnName Equals expression:NeedExpression {
      return { kind: 'field', role: 'derive', name, type: null, optional: false, from: null, expression };
    }

Time
  = "time"i End from:(_ @From / "" { expected('"from"'); })
    format:(_ "format"i End @(_ @Text / "" { expected('a format in quotes', 'for example: format "dd/MM/yyyy HH:mm"'); }))? {
      return { kind: 'time', from, format };
    }

Raw
  = "raw"i End _ "until"i End (_ "closed"i End / "" { expected('"closed"', 'for example: raw until closed + 90d'); })
    keep:(_ "+" @NeedDuration)? { return { kind: 'raw', keep, untilClosed: true }; }
  / "raw"i End keep:Keep { return { kind: 'raw', keep }; }

Rollup
  = "rollup"i End window:NeedDuration keep:Keep quantiles:(_ "quantiles"i End @Names)? {
      return { kind: 'rollup', window, keep, quantiles: quantiles ?? [] };
    }

Keep = _ "keep"i End @(_ "forever"i End { return null; } / NeedDuration) / "" { expected('"keep"'); }

Quantile
  = "quantile"i End (_ "accuracy"i End / "" { expected('"accuracy"'); }) percent:NeedNumber (_ "%" / "" { expected('"%"'); }) {
      return { kind: 'quantile', percent };
    }

Samples = "samples"i End allowance:Allowance { return { kind: 'samples', ...allowance }; }

Allowance = count:NeedNumber (_ "per"i End / "" { expected('"per"'); }) window:NeedDuration { return { count, window }; }

Anomalies
  = "anomalies"i End value:OwnName modes:(_ @AnomalyMode)* (_ "z"i _ ">" / "" { expected('"z >"'); })
    threshold:NeedNumber list:(_ @AnomalyClause)* {
      return { kind: 'anomalies', value, log: false, change: false, threshold, ...clauses([...modes, ...list]) };
    }

AnomalyMode = ("log"i / "change"i) End { return { word: text().toLowerCase(), value: true, span: span() }; }

AnomalyClause
  = word:$("memory"i / "warmup"i) End value:NeedNumber { return { word: word.toLowerCase(), value, span: span() }; }
  / "keep"i End value:Allowance { return { word: 'keep', value, span: span() }; }

Guard
  = word:$("future"i / "leap"i) End limit:(_ "any"i End { return null; } / NeedDuration) {
      return { kind: word.toLowerCase(), limit };
    }

Exact = _ "exact"i End { return { exact: true }; }

Id
  = "id"i End name:OwnName list:(_ @FieldClause)* (_ "refuse"i End _ "repeats"i End / "" { expected('"refuse repeats"'); })
    repeats:(_ "forever"i End { return null; } / NeedDuration) more:(_ @FieldClause)* {
      const { type = null, optional = false, from = null } = clauses([...list, ...more]);
      return { kind: 'field', role: 'id', name, type, optional, from, expression: null, repeats };
    }

Late = "late"i End limit:NeedDuration { return { kind: 'late', limit }; }

Period
  = "period"i End unit:PeriodName (_ "close"i End / "" { expected('"close"'); }) close:NeedDuration {
      return { kind: 'period', unit, close };
    }

PeriodName = Gap @Name / "" { expected('hour, day, week, month or year'); }

Quota
  = "quota"i End &{ return (construct = 'quota'); } name:OwnName Equals _ answer:OwnName
    (_ "(" { fail('a quota names an answer', span(), 'declare the total with "precompute", and give its name here'); })? {
      return { kind: 'quota', name, answer };
    }

Answer
  = "precompute"i End &{ return (construct = 'precompute'); } name:OwnName Equals _ answer:(SelectAnswer / FunctionAnswer) {
      return { kind: answer.kind, name, ...answer };
    }

SelectAnswer = select:Select LeaveSelect { return { kind: 'query', select }; }

FunctionAnswer
  = aggregate:OwnName (_ "(" / "" { expected('"("'); }) stream:OwnName field:("." @OwnName)? CloseParenthesis list:(_ @AnswerClause)* {
      return { kind: 'answer', aggregate, stream, field, ...clauses(list) };
    }

AnswerClause
  = "where"i End value:NeedExpression { return { word: 'where', value, span: span() }; }
  / "by"i End value:Names { return { word: 'by', value, span: span() }; }
  / "per"i End value:PeriodName { return { word: 'per', value, span: span() }; }

Names = head:OwnName tail:(_ "," _ @OwnName)* { return [head, ...tail]; }

OwnName
  = Gap @Name
  / Gap &['"] { expected('a name', 'quotes make text; put a name in backticks: `my name`'); }
  / "" { expected('a name'); }

Equals = _ "=" / "" { expected('"="'); }

NeedNumber
  = _ @(digits:Digits End { return { value: Number(digits), span: span() }; })
  / "" { expected('a number'); }

NeedDuration
  = _ @(count:$[0-9]+ unit:("mo" / [smhdwy]) End { return { count: Number(count), unit, span: span() }; })
  / Gap &[0-9] { expected('a duration', 'write a whole number and one of s, m, h, d, w, y, with no space: 90s, 5m, 30d'); }
  / "" { expected('a duration such as 5m'); }
