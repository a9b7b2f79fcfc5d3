//! What a program may ask of the compiler. `docs/programs.md` states the same figures.

/// The fuzzer meets the limits on work sooner, which leaves its time to other inputs.
const WORK_DIVISOR: usize = if cfg!(fuzzing) { 100 } else { 1 };

/// Bytes of source. Its syntax tree takes about a hundred times as much memory.
pub(super) const SOURCE_BYTES: usize = 2 << 20;
/// Brackets inside one another.
pub(super) const BRACKETS: usize = 128;
/// Tokens in one expression, type or pattern. The parser may recurse once for each.
pub(super) const CHAIN_TOKENS: usize = 4096;
/// Levels of recursion in the checker and the evaluator together.
pub(super) const RECURSION: usize = 16_384;
/// Room for the deepest recursion in an unoptimised build. Only the pages in use take memory.
pub(super) const STACK_BYTES: usize = 512 << 20;
/// Calls inside one another.
pub(super) const CALL_DEPTH: usize = 1024;
/// Parts of one type, written out.
pub(super) const TYPE_SIZE: usize = 1024;
/// Scalars in one value.
pub(super) const ELEMENTS: usize = 1 << 20;
/// Nodes before optimisation.
pub(super) const NODES: usize = 1_000_000 / WORK_DIVISOR;
/// Steps of work: about one for each expression evaluated, and for each element copied.
pub(super) const STEPS: u64 = 100_000_000 / WORK_DIVISOR as u64;
/// The steps that one gate counts as, even if it folds away or exists already: it takes as long.
pub(super) const GATE_STEPS: usize = 8;
/// Rounds of a `while` or `loop` in which a secret could end it.
pub(super) const SECRET_ROUNDS: usize = 4096;
/// Nodes in such a loop, once it has had more rounds than shifting out the widest integer takes.
pub(super) const SECRET_LOOP_NODES: usize = 200_000;
