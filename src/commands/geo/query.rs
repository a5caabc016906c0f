//! The arguments of GEOSEARCH, and of the older GEORADIUS commands.

use super::{parse_point, parse_unit};
use crate::{
    commands::prelude::*,
    types::{
        SortedSet,
        geo::{Extent, Order, Point, Selection, Shape},
    },
};

/// Which command is being read.
#[derive(Clone, Copy, PartialEq)]
pub enum Form<'a> {
    Radius { by_member: bool, may_store: bool },
    Search { destination: Option<&'a [u8]> },
}

#[derive(Default)]
pub struct Query<'a> {
    /// `None` also for a member of a key that does not exist.
    center: Option<Point>,
    center_is_member: bool,
    extent: Option<Extent>,
    pub unit_m: f64,
    order: Option<Order>,
    count: Option<usize>,
    takes_any: bool,
    pub with_distance: bool,
    pub with_hash: bool,
    pub with_position: bool,
    pub destination: Option<&'a [u8]>,
    pub stores_distance: bool,
}

impl<'a> Query<'a> {
    /// Reads what follows the key that holds `set`.
    pub fn parse(form: Form<'a>, set: Option<&SortedSet>, args: &mut Args<'a>) -> Result<Self> {
        let mut query = Self::default();
        match form {
            Form::Search { destination } => query.destination = destination,
            Form::Radius { by_member: false, .. } => {
                query.center = Some(parse_point(args.words()?)?);
                query.read_circle(args)?;
            }
            Form::Radius { .. } if set.is_none() => _ = args.take(3)?,
            Form::Radius { .. } => {
                query.read_member(set, args)?;
                query.read_circle(args)?;
            }
        }
        while let Some(option) = args.optional() {
            if !query.read_common_option(option, args)? {
                query.read_own_option(form, option, set, args)?;
            }
        }
        query.check(form, args)?;
        Ok(query)
    }

    /// `None` only if the key does not exist.
    pub fn shape(&self) -> Option<Shape> {
        Some(Shape::new(self.center?, self.extent?))
    }

    pub fn selection(&self) -> Selection {
        let wants_nearest = self.count.is_some() && !self.takes_any;
        Selection {
            order: self.order.unwrap_or(if wants_nearest {
                Order::NearestFirst
            } else {
                Order::Unsorted
            }),
            count_max: self.count.unwrap_or(usize::MAX),
            takes_any: self.takes_any,
        }
    }

    /// How many things the reply tells of each member beside its name.
    pub fn detail_count(&self) -> usize {
        [self.with_distance, self.with_hash, self.with_position].map(usize::from).iter().sum()
    }

    /// Returns whether it is an option that every form has.
    fn read_common_option(&mut self, option: &[u8], args: &mut Args) -> Result<bool> {
        if option.is("WITHDIST") {
            self.with_distance = true;
        } else if option.is("WITHHASH") {
            self.with_hash = true;
        } else if option.is("WITHCOORD") {
            self.with_position = true;
        } else if option.is("ANY") {
            self.takes_any = true;
        } else if option.is("ASC") {
            self.order = Some(Order::NearestFirst);
        } else if option.is("DESC") {
            self.order = Some(Order::FarthestFirst);
        } else if option.is("COUNT") {
            let count @ 1.. = args.integer()? else {
                return Err(Error::new("ERR COUNT must be > 0"));
            };
            self.count = Some(count as usize);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn read_own_option(
        &mut self,
        form: Form,
        option: &[u8],
        set: Option<&SortedSet>,
        args: &mut Args<'a>,
    ) -> Result {
        let has_point = self.center.is_some() && !self.center_is_member;
        match form {
            Form::Radius { may_store: true, .. }
                if option.is("STORE") || option.is("STOREDIST") =>
            {
                self.destination = Some(args.word()?);
                self.stores_distance = option.is("STOREDIST");
            }
            Form::Radius { .. } => return Err(Error::SYNTAX),
            Form::Search { destination: Some(_) } if option.is("STOREDIST") => {
                self.stores_distance = true
            }
            _ if option.is("FROMMEMBER") && !has_point => self.read_member(set, args)?,
            _ if option.is("FROMLONLAT") && !self.center_is_member => {
                self.center = Some(parse_point(args.words()?)?);
            }
            _ if option.is("BYRADIUS") && !matches!(self.extent, Some(Extent::Box { .. })) => {
                self.read_circle(args)?;
            }
            _ if option.is("BYBOX") && !matches!(self.extent, Some(Extent::Circle { .. })) => {
                self.read_box(args)?;
            }
            _ => return Err(Error::SYNTAX),
        }
        Ok(())
    }

    fn read_member(&mut self, set: Option<&SortedSet>, args: &mut Args) -> Result {
        const NO_SUCH_MEMBER: Error = Error::new("ERR could not decode requested zset member");
        let member = args.word()?;
        let score = set.map(|set| set.score(member).ok_or(NO_SUCH_MEMBER)).transpose()?;
        (self.center, self.center_is_member) = (score.map(Point::from_score), true);
        Ok(())
    }

    fn read_circle(&mut self, args: &mut Args) -> Result {
        let [radius, unit] = args.words()?;
        let radius = radius.float().or(Err(Error::new("ERR need numeric radius")))?;
        if radius < 0.0 {
            return Err(Error::new("ERR radius cannot be negative"));
        }
        self.unit_m = parse_unit(unit)?;
        self.extent = Some(Extent::Circle { radius_m: radius * self.unit_m });
        Ok(())
    }

    fn read_box(&mut self, args: &mut Args) -> Result {
        let [width, height, unit] = args.words()?;
        let width = width.float().or(Err(Error::new("ERR need numeric width")))?;
        let height = height.float().or(Err(Error::new("ERR need numeric height")))?;
        if width < 0.0 || height < 0.0 {
            return Err(Error::new("ERR height or width cannot be negative"));
        }
        self.unit_m = parse_unit(unit)?;
        self.extent =
            Some(Extent::Box { width_m: width * self.unit_m, height_m: height * self.unit_m });
        Ok(())
    }

    fn check(&self, form: Form, args: &Args) -> Result {
        let is_search = matches!(form, Form::Search { .. });
        let lacking = |choices: &[u8]| {
            Err(Error::joined(&[
                b"ERR exactly one of ",
                choices,
                b" can be specified for ",
                args.request()[0],
            ]))
        };
        if self.destination.is_some() && self.detail_count() > 0 {
            let what = if is_search { "GEOSEARCHSTORE" } else { "STORE option in GEORADIUS" };
            Err(format!(
                "ERR {what} is not compatible with WITHDIST, WITHHASH and WITHCOORD options"
            )
            .into())
        } else if is_search && self.center.is_none() && !self.center_is_member {
            lacking(b"FROMMEMBER or FROMLONLAT")
        } else if is_search && self.extent.is_none() {
            lacking(b"BYRADIUS and BYBOX")
        } else if self.takes_any && self.count.is_none() {
            Err(Error::new("ERR the ANY argument requires COUNT argument"))
        } else {
            Ok(())
        }
    }
}
