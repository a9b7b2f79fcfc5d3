//! Bounds how deep `syn` will recurse, from the tokens alone.
//!
//! A syntax tree is no deeper than the number of tokens that are still open: at each level of brackets,
//! those since the last `;`, `,` or `=>`. A comma inside generic arguments, or among a closure's parameters,
//! closes only what came after their start.

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

use super::diagnostic::{Result, refuse};
use super::limits;

pub(super) fn check(tokens: TokenStream) -> Result<()> {
    check_level(tokens, 0, 0)
}

fn check_level(tokens: TokenStream, brackets: usize, outer: usize) -> Result<()> {
    let (tokens, mut open) = (Vec::from_iter(tokens), Open::default());
    for (at, token) in tokens.iter().enumerate() {
        open.meet(&tokens[..at], token, &tokens[at + 1..]);
        if outer + open.tokens > limits::CHAIN_TOKENS {
            let message =
                format!("this expression is longer than the limit of {} tokens", limits::CHAIN_TOKENS);
            return refuse(token.span(), message, "split it with `let`, or use a loop");
        }
        if let TokenTree::Group(group) = token {
            if brackets == limits::BRACKETS {
                let message = format!("brackets are nested deeper than the limit of {}", limits::BRACKETS);
                return refuse(group.span_open(), message, "move inner parts into functions or variables");
            }
            check_level(group.stream(), brackets + 1, outer + open.tokens)?;
            // A comment's `#[doc]` adds no depth.
            if group.delimiter() == Delimiter::Bracket && is_doc(group.stream()) {
                let is_hash =
                    |token: &TokenTree| matches!(token, TokenTree::Punct(it) if it.as_char() == '#');
                let marks = tokens[..at].iter().rev().take(2).position(is_hash);
                open.tokens = open.tokens.saturating_sub(marks.map_or(0, |others| 2 + others));
            }
        }
    }
    Ok(())
}

/// What may be open at one level of brackets.
#[derive(Default)]
struct Open {
    tokens: usize,
    /// The value of `tokens` at each `<` that may have begun generic arguments.
    angles: Vec<usize>,
    /// The same at the last `|`, if that may have begun a closure.
    bar: usize,
}

impl Open {
    fn meet(&mut self, before: &[TokenTree], token: &TokenTree, after: &[TokenTree]) {
        let after_block = is_group(before.last(), Delimiter::Brace);
        self.tokens += 1;
        match token {
            TokenTree::Punct(punct) => match punct.as_char() {
                ';' => self.close(),
                '#' if after_block => self.close(),
                ',' => self.tokens = self.bar.max(self.angles.last().copied().unwrap_or(0)),
                '|' => self.bar = if ends_in_operand(before) { 0 } else { self.tokens },
                '<' if !is_shift_or_comparison(before, after) => self.angles.push(self.tokens),
                '>' if is_joined(before.last(), '=') => self.close(),
                '>' if !is_joined(before.last(), '-') => drop(self.angles.pop()),
                _ => {}
            },
            TokenTree::Ident(word) if after_block && word != "else" && word != "as" && word != "in" => {
                self.close()
            }
            TokenTree::Literal(_) if after_block => self.close(),
            _ => {}
        }
    }

    fn close(&mut self) {
        *self = Self { tokens: 1, ..Self::default() };
    }
}

/// No closure starts right after a literal, parentheses or a name, unless that is a keyword or a label.
fn ends_in_operand(tokens: &[TokenTree]) -> bool {
    match tokens {
        [.., mark, TokenTree::Ident(_)] if is_joined(Some(mark), '\'') => false,
        [.., word @ TokenTree::Ident(_)] => syn::parse2::<syn::Ident>(word.clone().into()).is_ok(),
        [.., TokenTree::Literal(_)] => true,
        _ => is_group(tokens.last(), Delimiter::Parenthesis),
    }
}

/// Whether the `<` between these is surely an operator, as in `1 < x`, `1 << x` and `x << 1`.
fn is_shift_or_comparison(before: &[TokenTree], after: &[TokenTree]) -> bool {
    match (before, after) {
        ([.., TokenTree::Literal(_)], _) => true,
        ([.., TokenTree::Literal(_), first], _) | ([.., first], [TokenTree::Literal(_), ..])
            if is_joined(Some(first), '<') =>
        {
            true
        }
        (_, [TokenTree::Punct(second), TokenTree::Literal(_), ..]) => second.as_char() == '<',
        _ => false,
    }
}

fn is_joined(token: Option<&TokenTree>, mark: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == mark && punct.spacing() == Spacing::Joint)
}

fn is_group(token: Option<&TokenTree>, delimiter: Delimiter) -> bool {
    matches!(token, Some(TokenTree::Group(group)) if group.delimiter() == delimiter)
}

fn is_doc(tokens: TokenStream) -> bool {
    let mut tokens = tokens.into_iter();
    matches!(tokens.next(), Some(TokenTree::Ident(word)) if word == "doc")
        && matches!(tokens.next(), Some(TokenTree::Punct(punct)) if punct.as_char() == '=')
}
