Name = name:(Word / Backticked) { return { text: name, span: span() }; }

Word = $([\p{L}_] WordPart*)

WordPart = [\p{L}\p{M}\p{N}_]

End = !WordPart

Digits = $(([0-9]+ ("." [0-9]*)? / "." [0-9]+) ("e"i [+-]? [0-9]+)?)

Index = "[" position:$[0-9]+ "]" { return Number(position); }

Quoted = Text / Backticked

// A quote is written twice to stand for itself, as in SQL.
Text
  = "'" body:$([^'\r\n] / "''")* "'" { return body.replaceAll("''", "'"); }
  / !InSelect @DoubleQuoted
  / "'" { fail('this text is never closed', span(), "add ' at its end, on the same line"); }

DoubleQuoted
  = '"' body:$([^"\r\n] / '""')* '"' { return body.replaceAll('""', '"'); }
  / '"' { fail(`this ${inSelect ? 'name' : 'text'} is never closed`, span(), 'add " at its end, on the same line'); }

Backticked
  = "`" body:$([^`\p{Cc}] / "``")+ "`" { return body.replaceAll('``', '`'); }
  / "`" { fail('this name is empty or never closed', span(), 'add ` at its end, on the same line'); }

Gap = [\t\p{Zs}\uFEFF]*

_ = ([ \t\r\n] / [\p{Zs}\uFEFF] / "#" [^\r\n]* / &[/-] SqlComment)*
