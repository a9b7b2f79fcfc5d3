//! The shape of a written value, before its type is known. It takes Rust's notation and JSON's.

use glovebox_circuit::Type;

use crate::failure::{Failure, Result};
use crate::wording::quoted;

const PUNCTUATION: [char; 9] = ['[', ']', '(', ')', '{', '}', ',', ':', '"'];

#[derive(Debug)]
pub(super) enum Syntax<'a> {
    /// `5`, `true`, `None`, `"5"`
    Word(&'a str),
    /// `[1, 2]`, `(1, 2)`, or `1,2` as the whole value
    List(Vec<Syntax<'a>>),
    /// `{x: 1, y: 2}`
    Record(Vec<(&'a str, Syntax<'a>)>),
    /// `Some(5)`, `Point {x: 1}`
    Named(&'a str, Box<Syntax<'a>>),
}

impl<'a> Syntax<'a> {
    pub(super) fn parse(text: &'a str) -> Result<Self> {
        let mut reader = Reader { rest: text };
        let mut items = reader.separated("", |reader| reader.value(0))?;
        Ok(if items.len() == 1 { items.remove(0) } else { Self::List(items) })
    }
}

struct Reader<'a> {
    rest: &'a str,
}

impl<'a> Reader<'a> {
    fn value(&mut self, depth: usize) -> Result<Syntax<'a>> {
        // A variant's name and its brackets are a level each.
        if depth > 2 * Type::MAX_DEPTH {
            return Err(Failure::new("the brackets nest deeper than any type does"));
        }
        for (open, close) in [("[", "]"), ("(", ")")] {
            if self.eat(open) {
                return self.separated(close, |reader| reader.value(depth + 1)).map(Syntax::List);
            }
        }
        if self.eat("{") {
            let field = |reader: &mut Self| {
                let name = reader.word()?;
                reader.expect(":", "a colon")?;
                Ok((name, reader.value(depth + 1)?))
            };
            return self.separated("}", field).map(Syntax::Record);
        }
        let mut word = self.word()?;
        while word.starts_with(|first: char| first.is_alphabetic() || first == '_') && self.eat("::") {
            word = self.word()?;
        }
        if self.rest.starts_with(['(', '{']) {
            return Ok(Syntax::Named(word, Box::new(self.value(depth + 1)?)));
        }
        Ok(Syntax::Word(word))
    }

    /// Items up to `close`, or up to the end if that is empty.
    fn separated<T>(&mut self, close: &str, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let closes = |reader: &mut Self| reader.eat(close) && (!close.is_empty() || reader.rest.is_empty());
        let mut items = Vec::new();
        while !closes(self) {
            items.push(item(self)?);
            if closes(self) {
                break;
            }
            self.expect(
                ",",
                &if close.is_empty() { "a comma".into() } else { format!("a comma or '{close}'") },
            )?;
        }
        Ok(items)
    }

    fn word(&mut self) -> Result<&'a str> {
        let is_quoted = self.eat("\"");
        let (word, rest) = self.rest.split_at(self.rest.find(PUNCTUATION).unwrap_or(self.rest.len()));
        if word.is_empty() {
            return Err(self.unexpected("a value"));
        }
        self.rest = rest;
        if is_quoted {
            self.expect("\"", "a closing quotation mark")?;
        }
        Ok(word.trim_end())
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str, description: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.unexpected(description)) }
    }

    fn unexpected(&self, expected: &str) -> Failure {
        let found = if self.rest.is_empty() { "the end".into() } else { quoted(self.rest) };
        Failure::new(format!("expected {expected} at {found}"))
    }
}
