//! Connectives and quantifiers, by cached recursion on the top variable.

use surely_base::Stop;

use super::{Bdd, Manager, descend};

/// Third words of a key that no handle equals.
const AND: u32 = u32::MAX;
const XOR: u32 = u32::MAX - 1;
/// Marks the first word in the key of a quantification.
const QUANTIFIED: u32 = 1 << 31;

impl Manager {
    /// The conjunction.
    pub fn and(&mut self, f: Bdd, g: Bdd) -> Result<Bdd, Stop> {
        self.and_at(f, g, 0)
    }

    /// The disjunction.
    pub fn or(&mut self, f: Bdd, g: Bdd) -> Result<Bdd, Stop> {
        Ok(!self.and_at(!f, !g, 0)?)
    }

    /// Where exactly one of the two holds.
    pub fn xor(&mut self, f: Bdd, g: Bdd) -> Result<Bdd, Stop> {
        self.xor_at(f, g, 0)
    }

    /// `then` where the condition holds, and `otherwise` elsewhere.
    pub fn ite(&mut self, condition: Bdd, then: Bdd, otherwise: Bdd) -> Result<Bdd, Stop> {
        self.ite_at(condition, then, otherwise, 0)
    }

    /// Where some values of the variables in `cube` make `f` hold.
    pub fn exists(&mut self, f: Bdd, cube: Bdd) -> Result<Bdd, Stop> {
        self.exists_at(f, cube, 0)
    }

    /// Splits two operands at their top level, applies `recurse` to both halves, and remembers the result.
    #[inline(always)]
    fn split(
        &mut self,
        key: [u32; 3],
        depth: u32,
        recurse: impl Fn(&mut Manager, Bdd, Bdd, u32) -> Result<Bdd, Stop>,
    ) -> Result<Bdd, Stop> {
        if let Some(known) = self.recall(key) {
            return Ok(known);
        }
        let (f, g) = (Bdd(key[0]), Bdd(key[1]));
        let level = self.level(f).min(self.level(g));
        let ((f0, f1), (g0, g1)) = (self.cofactors(f, level), self.cofactors(g, level));
        let (low, high) =
            descend(depth, || Ok((recurse(self, f0, g0, depth + 1)?, recurse(self, f1, g1, depth + 1)?)))?;
        let result = self.branch(level, low, high);
        self.remember(key, result)
    }

    #[inline]
    fn and_at(&mut self, f: Bdd, g: Bdd, depth: u32) -> Result<Bdd, Stop> {
        let (f, g) = (f.min(g), f.max(g));
        match f {
            _ if f == Bdd::TRUE || f == g => Ok(g),
            _ if f == Bdd::FALSE || f == !g => Ok(Bdd::FALSE),
            _ => self.and_proper(f, g, depth),
        }
    }

    fn and_proper(&mut self, f: Bdd, g: Bdd, depth: u32) -> Result<Bdd, Stop> {
        self.split([f.0, g.0, AND], depth, Manager::and_at)
    }

    fn xor_at(&mut self, f: Bdd, g: Bdd, depth: u32) -> Result<Bdd, Stop> {
        let negate = f.is_complemented() != g.is_complemented();
        let (f, g) = (Bdd(f.min(g).0 & !1), Bdd(f.max(g).0 & !1));
        let plain = match f {
            _ if f == g => Bdd::FALSE,
            Bdd::TRUE => !g,
            _ => self.split([f.0, g.0, XOR], depth, Manager::xor_at)?,
        };
        Ok(plain.negated_if(negate))
    }

    fn ite_at(&mut self, f: Bdd, g: Bdd, h: Bdd, depth: u32) -> Result<Bdd, Stop> {
        let (f, g, h) = if f.is_complemented() { (!f, h, g) } else { (f, g, h) };
        match () {
            () if f == Bdd::TRUE || g == h => return Ok(g),
            () if g == Bdd::TRUE || g == f => return Ok(!self.and_at(!f, !h, depth)?),
            () if g == Bdd::FALSE || g == !f => return self.and_at(!f, h, depth),
            () if h == Bdd::FALSE || h == f => return self.and_at(f, g, depth),
            () if h == Bdd::TRUE || h == !f => return Ok(!self.and_at(f, !g, depth)?),
            () => {}
        }
        let negate = g.is_complemented();
        let (g, h) = (g.negated_if(negate), h.negated_if(negate));
        let key = [f.0, g.0, h.0];
        if let Some(known) = self.recall(key) {
            return Ok(known.negated_if(negate));
        }
        let level = self.level(f).min(self.level(g)).min(self.level(h));
        let [(f0, f1), (g0, g1), (h0, h1)] = [f, g, h].map(|operand| self.cofactors(operand, level));
        let (low, high) =
            descend(depth, || Ok((self.ite_at(f0, g0, h0, depth + 1)?, self.ite_at(f1, g1, h1, depth + 1)?)))?;
        let result = self.branch(level, low, high);
        Ok(self.remember(key, result)?.negated_if(negate))
    }

    fn exists_at(&mut self, f: Bdd, mut cube: Bdd, depth: u32) -> Result<Bdd, Stop> {
        if f == Bdd::FALSE || f == Bdd::TRUE {
            return Ok(f);
        }
        let level = self.level(f);
        while self.level(cube) < level {
            cube = self.nodes[cube.slot()].high;
        }
        if cube == Bdd::TRUE {
            return Ok(f);
        }
        let key = [QUANTIFIED, f.0, cube.0];
        if let Some(known) = self.recall(key) {
            return Ok(known);
        }
        let (f0, f1) = self.cofactors(f, level);
        let quantified = self.level(cube) == level;
        let result = descend(depth, || {
            let low = self.exists_at(f0, cube, depth + 1)?;
            if quantified && low == Bdd::TRUE {
                return Ok(low);
            }
            let high = self.exists_at(f1, cube, depth + 1)?;
            Ok(if quantified { !self.and_at(!low, !high, depth + 1)? } else { self.branch(level, low, high) })
        })?;
        self.remember(key, result)
    }
}
