// SELECT. Inside one, double quotes name a field and SQL's comments are comments.
{
  let inSelect = false;

  const SOURCE = options.overTables ? 'table' : 'stream';
  const ON_EXAMPLE = 'for example: JOIN items i ON i.order_id = o.id';
  const CLAUSE_ORDER = 'SELECT ... FROM ... WHERE ... GROUP BY ... HAVING ... WINDOW ... ORDER BY ... LIMIT ...';
  const CLAUSES = ['where', 'group', 'having', 'window', 'order', 'limit', 'offset', 'keep'];
  const NOT_ALIASES = [...CLAUSES, 'from', 'join', 'left', 'inner', 'right', 'full', 'cross', 'natural', 'on', 'using', 'union', 'stream', 'precompute'];
}

Query
  = EnterSelect _ select:(Select / "" { expected('SELECT'); }) _ (";" _)?
    (!. / "" { expected('the end of the query', 'give one SELECT at a time'); }) { return select; }

EnterSelect = &{ construct = 'select'; return (inSelect = true); }

Select
  = "select"i End EnterSelect distinct:(_ "distinct"i End)? items:Items source:Source joins:(OverTables @Join* NoOtherJoin / NoJoin)
    where:(_ "where"i End @NeedExpression)? groupBy:(_ "group"i End By NotAll @List)? having:Having? window:Window?
    laterHaving:(&{ return !having; } @Having)? orderBy:(_ "order"i End By @Sorts)? limit:(_ "limit"i End @NeedNumber)?
    offset:(_ "offset"i End @NeedNumber)? keep:(&{ return window && !window.keep; } @QueryKeep)? EndOfSelect {
      return {
        distinct: distinct !== null, items, source, where, groupBy: groupBy ?? [], having: having ?? laterHaving,
        window: keep ? { ...window, keep } : window, orderBy: orderBy ?? [], limit, offset, span: span(),
        ...(options.overTables && { joins }),
      };
    }

Items = head:Item tail:(_ "," @Item)* { return [head, ...tail]; }

Item
  = _ @("*" { return { expression: null, alias: null, span: span() }; })
  / OverTables _ @(table:FieldName ".*" { return { expression: null, table, alias: null, span: span() }; })
  / expression:NeedExpression alias:(As / _ !("from"i End) @FieldName &(_ ("," / "from"i End)))? {
      return { expression, alias, span: expression.span };
    }

As = _ "as"i End @(_ !("from"i End) @FieldName / "" { expected('a name', 'for example: avg(cpu) AS cpu, or AS "mean cpu"'); })

Source
  = (_ "from"i End / "" { expected('a comma or FROM', `columns are set apart by commas, and are followed by FROM ${SOURCE}`); })
    @NamedSource

NamedSource
  = name:(_ @FieldName / _ "(" { fail('a subquery is not supported', span(), `name the ${SOURCE}: FROM ${SOURCE}`); } / "" { expected(`the ${SOURCE}'s name`); })
    alias:(As / _ @Alias)? { return { name, alias }; }

// A misspelt clause would otherwise pass for an alias, and be blamed on the word after it.
Alias = name:FieldName !{ return NOT_ALIASES.includes(name.text.toLowerCase()); } &(_ (!Word / word:Word &{ return NOT_ALIASES.includes(word.toLowerCase()); })) { return name; }

OverTables = &{ return options.overTables; }

Join
  = isLeft:(_ "left"i End (_ "outer"i End)? NeedJoin { return true; } / (_ "inner"i End NeedJoin / _ "join"i End) { return false; })
    source:NamedSource
    (_ "on"i End
      / _ ("using"i End { fail('USING is not supported', span(), 'name both columns: ON a.id = b.id'); })
      / "" { expected('ON', ON_EXAMPLE); })
    on:NeedExpression { return { isLeft, source, on }; }

NeedJoin = _ "join"i End / "" { expected('JOIN', ON_EXAMPLE); }

NoOtherJoin
  = (_ ("right"i End { fail('RIGHT JOIN is not supported', span(), 'swap the tables, and write LEFT JOIN'); }
      / "full"i End { fail('FULL JOIN is not supported', span(), 'the joins are JOIN and LEFT JOIN'); }
      / ("," / ("cross"i / "natural"i) End) { fail('tables are joined with JOIN and ON', span(), ON_EXAMPLE); }))?

NoJoin
  = (_ (("," / ("join"i / "left"i / "inner"i / "right"i / "full"i / "cross"i) End) {
      fail('a join needs a finite input, so a continuous query cannot have one', span(), 'join its results afterwards');
    }))?

By = _ "by"i End / "" { expected('BY'); }

NotAll = (_ @("all"i End !"." { fail('GROUP BY ALL is not supported', span(), 'list the keys, or their positions: GROUP BY 1, 2'); }))?

Having = _ "having"i End @NeedExpression

Window = _ "window"i End shape:WindowShape keep:QueryKeep? { return { ...shape, keep }; }

WindowShape
  = _ @("all"i End { return { length: null, step: null, span: span() }; })
  / _ "hopping"i End length:NeedDuration (_ "every"i End / "" { expected('EVERY', 'for example: WINDOW HOPPING 5m EVERY 1m'); })
    step:NeedDuration { return { length, step, span: length.span }; }
  / (_ "tumbling"i End / &(_ [0-9])) length:NeedDuration { return { length, step: null, span: length.span }; }
  / "" { expected('TUMBLING, HOPPING or ALL', 'for example: WINDOW TUMBLING 5m, or WINDOW HOPPING 5m EVERY 1m'); }

QueryKeep = _ @(&("keep"i End) duration:Keep { return { duration, span: span() }; })

Sorts = head:Sort tail:(_ "," @Sort)* { return [head, ...tail]; }

Sort
  = expression:NeedExpression direction:(_ @$("asc"i / "desc"i) End)?
    (_ "nulls"i End (_ "last"i End / "" { expected('LAST', 'NULLs sort last; to put them first: ORDER BY x IS NOT NULL, x'); }))? {
      return { expression, descending: direction?.toLowerCase() === 'desc' };
    }

EndOfSelect
  = &(_ (";" / !. / ("stream"i / "precompute"i) End))
  / _ @(word:Word {
      const lower = word.toLowerCase();
      if (lower === 'every') fail('only a hopping window has EVERY', span(), 'for example: WINDOW HOPPING 5m EVERY 1m');
      if (CLAUSES.includes(lower)) fail(`"${word}" does not belong here`, span(), `the order is ${CLAUSE_ORDER}`);
      fail(`unexpected word "${word}"`, span(), suggest(word, CLAUSES.map((clause) => clause.toUpperCase()), `the clauses are ${CLAUSE_ORDER}`));
    })
  / _ @("" { expected('the next clause or the end of the query', `the clauses are ${CLAUSE_ORDER}`); })

LeaveSelect = !{ return (inSelect = false); }

InSelect = &{ return inSelect; }

// A name that starts a clause is a field only where nothing else can be meant.
StartsClause = InSelect ("from"i / ("group"i / "order"i) End _ "by"i / "window"i End _ ("tumbling"i / "hopping"i / "all"i)) End

FieldName = Name / InSelect name:(DoubleQuoted / $([@$] WordPart+)) { return { text: name, span: span() }; }

AggregateCall
  = InSelect name:Name Gap "(" call:(
      _ "*" { return { operands: [], star: true }; }
      / _ "distinct"i End operands:List { return { operands, distinct: true }; }
    ) CloseParenthesis filter:Filter? { return { kind: 'call', name, ...call, filter: filter ?? undefined, span: span() }; }

Filter
  = InSelect _ "filter"i _ "(" (_ "where"i End / "" { expected('WHERE', 'for example: count(*) FILTER (WHERE status >= 500)'); })
    @NeedExpression CloseParenthesis
  / InSelect _ @("over"i _ "(" { fail('OVER is not supported', span(), 'group by time with WINDOW TUMBLING 5m'); })

SqlComment = InSelect ("--" [^\r\n]* / "/*" (!"*/" .)* ("*/" / "" { fail('this comment is never closed', span(), 'add */'); }))
