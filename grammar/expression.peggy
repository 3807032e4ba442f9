// Expressions, with SQL's precedence. No rule parses an operand twice, so the time is linear.
{
  function operation(operator, ...operands) {
    const start = Math.min(range().start, operands[0].span.start);
    return { kind: 'operator', operator, operands, span: { start, end: operands.at(-1).span.end } };
  }

  function chain(head, tail) {
    return tail.reduce((left, [operator, right]) => operation(operator.toLowerCase(), left, right), head);
  }

  function noOperand() {
    expected('a field, a number or text', "for example: price * size, or side = 'buy'");
  }
}

NeedExpression = _ @Expression / "" { noOperand(); }

Expression = Deeper result:Or? &{ nesting--; return result; } { return result; }

Deeper = "" { if (++nesting > maxNesting) fail(`an expression is limited to ${maxNesting} levels`, span(), 'split it with "derive"'); }

Or = head:And tail:(_ @$"or"i End @(_ @And / NoOperand))* { return chain(head, tail); }

And = head:Not tail:(_ @$"and"i End @(_ @Not / NoOperand))* { return chain(head, tail); }

Not
  = nots:("not"i End _)* operand:Comparison { return nots.reduce((inner) => operation('not', inner), operand); }

Comparison
  = left:Sum test:(_ @Test)? {
      if (!test) return left;
      const whole = { kind: 'operator', operator: test.operator, operands: [left, ...test.operands], span: span() };
      return test.negated ? operation('not', whole) : whole;
    }

Test
  = operator:ComparisonSign right:NeedSum { return { operator, operands: [right] }; }
  / "is"i End negated:(_ "not"i End)? (_ "null"i End / "" { expected('NULL', 'compare other values with = or <>'); }) {
      return { operator: 'is null', operands: [], negated };
    }
  / negated:("not"i End _)? test:WordTest { return { ...test, negated }; }

WordTest
  = "in"i End (_ "(" / "" { expected('"("', "for example: side IN ('buy', 'sell')"); }) operands:List CloseParenthesis {
      return { operator: 'in', operands };
    }
  / "between"i End low:NeedSum (_ "and"i End / "" { expected('AND', 'for example: ms BETWEEN 10 AND 20'); }) high:NeedSum {
      return { operator: 'between', operands: [low, high] };
    }
  / "like"i End pattern:NeedSum { return { operator: 'like', operands: [pattern] }; }

ComparisonSign = ("<>" / "!=") { return '<>'; } / "==" { return '='; } / "<=" / ">=" / [<>=]

NeedSum = _ @Sum / NoOperand

Sum = head:Product tail:(_ @[+-] NoComment @(_ @Product / NoOperand))* { return chain(head, tail); }

// Read as two signs, an SQL comment would quietly change the value.
NoComment = ("-" { fail('"--" is not a comment here', span(), 'a comment starts with #'); })?

Product = head:Concatenation tail:(_ @[*/%] @(_ @Concatenation / NoOperand))* { return chain(head, tail); }

Concatenation = head:Signed tail:(_ @"||" @(_ @Signed / NoOperand))* { return chain(head, tail); }

Signed
  = "-"? Digits End { return { kind: 'number', digits: text(), span: span() }; }
  / "-" operand:(_ @Primary / NoOperand) { return operation('negate', operand); }
  / ("+" _)? @Primary

Primary
  = "(" inner:NeedExpression CloseParenthesis { return { ...inner, span: span() }; }
  / Digits End { return { kind: 'number', digits: text(), span: span() }; }
  / (InSelect ("date"i / "timestamp"i) End _)? value:Text { return { kind: 'text', value, span: span() }; }
  / "null"i End { return { kind: 'null', span: span() }; }
  / ("true"i / "false"i) End { return { kind: 'boolean', value: text().toLowerCase() === 'true', span: span() }; }
  / Case
  / Cast
  / AggregateCall
  / name:Name Gap "(" operands:(_ &")" { return []; } / List) CloseParenthesis filter:Filter? {
      return { kind: 'call', name, operands, filter: filter ?? undefined, span: span() };
    }
  / !StartsClause head:FieldName tail:("." name:FieldName { return name.text; } / Index)* { return { kind: 'path', path: [head.text, ...tail], span: span() }; }

Case
  = "case"i End _ subject:(!("when"i End) @Expression)?
    branches:(_ "when"i End when:NeedExpression (_ "then"i End / "" { expected('THEN', 'write CASE WHEN ... THEN ... ELSE ... END'); }) then:NeedExpression { return { when, then }; })*
    otherwise:(_ "else"i End @NeedExpression)? closed:(_ "end"i End)? {
      if (branches.length === 0 || !closed) expected(branches.length === 0 ? 'WHEN' : 'END', 'write CASE WHEN ... THEN ... ELSE ... END');
      return { kind: 'case', subject, branches, otherwise, span: span() };
    }

Cast
  = "cast"i _ "(" operand:NeedExpression type:(_ "as"i End _ @Name / "" { expected('AS and a type', 'for example: CAST(code AS integer)'); }) CloseParenthesis {
      return { kind: 'cast', operand, type, span: span() };
    }

List = head:NeedExpression tail:(_ "," @NeedExpression)* { return [head, ...tail]; }

CloseParenthesis = _ ")" / "" { expected('")"'); }

NoOperand = "" { noOperand(); }
