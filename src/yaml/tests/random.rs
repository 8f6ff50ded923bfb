//! A xorshift generator of awkward trees.

use crate::yaml::{Map, Node};

pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 % bound as u64) as usize
    }

    fn text(&mut self) -> String {
        const ALPHABETS: [&str; 3] =
            ["ab \n\n\t#:-", "0019_.:eExob+-yn~<=", "a \n'\"\\|>[]{},&*!%@`?\r\0\u{7F}\u{85}\u{A0}\u{2028}\u{FEFF}é😀"];
        let alphabet: Vec<char> = ALPHABETS[self.below(ALPHABETS.len())].chars().collect();
        (0..self.below(7)).map(|_| alphabet[self.below(alphabet.len())]).collect()
    }

    pub fn node(&mut self, levels: usize) -> Node {
        match self.below(if levels == 0 { 6 } else { 10 }) {
            0 => (self.below(2000) as i64 - 1000).into(),
            1 => (self.below(1000) as f64 * 10_f64.powi(self.below(60) as i32 - 30)).into(),
            2..6 => self.text().into(),
            6..8 => Node::list((0..self.below(4)).map(|_| self.node(levels - 1))),
            _ => {
                let mut map = Map::default();
                (0..self.below(4)).for_each(|_| map.insert(self.node(0), self.node(levels - 1)));
                map.into()
            }
        }
    }
}
