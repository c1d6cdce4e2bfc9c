//! Sends many statements in one round trip, and those of one text as one statement.

use std::error::Error;
use std::fmt;
use std::pin::pin;
use std::sync::Arc;

use futures_util::future::{join_all, maybe_done};
use futures_util::{FutureExt, TryStreamExt};
use tokio_postgres::Client;
use tokio_postgres::types::{IsNull, ToSql, Type, to_sql_checked};
use tokio_util::bytes::BytesMut;

use super::link::{Link, Sent};
use crate::store::sql::{Cell, Done, Row, Statement};

type Parameter = (Hidden, Type);
type Encoded = Result<IsNull, Box<dyn Error + Send + Sync>>;

/// The driver logs the values of a statement, and they may be secret.
struct Hidden(Box<dyn ToSql + Send + Sync>);

impl fmt::Debug for Hidden {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("_")
    }
}

impl ToSql for Hidden {
    fn to_sql(&self, kind: &Type, out: &mut BytesMut) -> Encoded {
        self.0.to_sql_checked(kind, out)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

/// One statement that stands for `count` of them.
struct Merged {
    text: String,
    parameters: Vec<Parameter>,
    count: usize,
    /// Whether the last column of a row says which of them it answers, counting from 1.
    is_numbered: bool,
}

pub(super) async fn run(link: &mut Link, statements: Vec<Statement>) -> Sent<Vec<Done>> {
    let mut ready = Vec::new();
    for merged in merge(statements) {
        let types = Vec::from_iter(merged.parameters.iter().map(|it| it.1.clone()));
        ready.push((link.prepare(&merged.text, &types).await?, merged));
    }
    let send = |(prepared, merged)| Box::pin(maybe_done(send(&link.client, prepared, merged)));
    let mut sends = Vec::from_iter(ready.into_iter().map(send));
    // The driver sends each when it is first polled.
    for send in &mut sends {
        send.now_or_never();
    }
    join_all(&mut sends).await;
    let mut done = Vec::new();
    for mut send in sends {
        done.extend(
            send.as_mut()
                .take_output()
                .transpose()?
                .into_iter()
                .flatten(),
        );
    }
    Ok(done)
}

fn merge(statements: Vec<Statement>) -> Vec<Merged> {
    let (mut merged, mut statements) = (Vec::new(), statements.into_iter().peekable());
    while let Some(first) = statements.next() {
        let has_twin = statements.peek().is_some_and(|it| it.text == first.text);
        let Some(text) = has_twin.then(|| over_arrays(&first)).flatten() else {
            merged.push(Merged {
                text: first.text.into_owned(),
                parameters: first.values.into_iter().map(single).collect(),
                count: 1,
                is_numbered: false,
            });
            continue;
        };
        let is_numbered = first.only_reads() && !first.values.is_empty();
        let (mut columns, mut count) = (
            Vec::from_iter(first.values.into_iter().map(|it| vec![it])),
            1,
        );
        while let Some(twin) = statements.next_if(|it| it.text == first.text) {
            (columns.iter_mut().zip(twin.values)).for_each(|(column, it)| column.push(it));
            count += 1;
        }
        let parameters = columns.into_iter().map(array).collect();
        merged.push(Merged {
            text,
            parameters,
            count,
            is_numbered,
        });
    }
    merged
}

/// The statement as it is run once for arrays of its values, if it is a `SELECT` or a plain `INSERT`.
fn over_arrays(statement: &Statement) -> Option<String> {
    let list = |sign| Vec::from_iter((1..=statement.values.len()).map(|it| format!("{sign}{it}")));
    let (text, parameters) = (&statement.text, list('$').join(", "));
    if statement.values.is_empty() {
        return statement.only_reads().then(|| text.to_string());
    }
    if statement.only_reads() {
        // `OFFSET 0` keeps it a lookup for each value, with its rows in their order.
        return Some(format!(
            "SELECT found.*, given.n FROM unnest({parameters}) WITH ORDINALITY given({}, n),
             LATERAL (SELECT * FROM ({}) one OFFSET 0) found",
            list('p').join(", "),
            text.replace('$', "given.p"),
        ));
    }
    let (head, rest) = text.split_once("VALUES (")?;
    let (values, tail) = rest.split_once(')')?;
    let is_plain = values.split_whitespace().eq(parameters.split(' ')) && !tail.contains('$');
    is_plain.then(|| format!("{head} SELECT * FROM unnest({parameters}) {tail}"))
}

fn single(cell: Cell) -> Parameter {
    match cell {
        Cell::Text(text) => (Hidden(Box::new(text)), Type::TEXT),
        Cell::Integer(integer) => (Hidden(Box::new(integer)), Type::INT8),
    }
}

fn array(cells: Vec<Cell>) -> Parameter {
    let (mut texts, mut integers) = (Vec::new(), Vec::new());
    for cell in cells {
        match cell {
            Cell::Text(text) => texts.push(text),
            Cell::Integer(integer) => integers.push(integer),
        }
    }
    match integers.is_empty() {
        true => (Hidden(Box::new(texts)), Type::TEXT_ARRAY),
        false => (Hidden(Box::new(integers)), Type::INT8_ARRAY),
    }
}

async fn send(
    client: &Client,
    prepared: Option<tokio_postgres::Statement>,
    merged: Merged,
) -> Sent<Vec<Done>> {
    let parameters = merged.parameters.into_iter();
    let mut found = pin!(match prepared {
        Some(statement) =>
            client
                .query_raw(&statement, parameters.map(|it| it.0))
                .await?,
        None => client.query_typed_raw(&merged.text, parameters).await?,
    });
    let (mut rows, mut columns) = (Vec::new(), None::<Arc<[String]>>);
    while let Some(row) = found.try_next().await? {
        let names = || {
            row.columns()
                .iter()
                .map(|it| it.name().to_owned())
                .collect()
        };
        let cell = |(index, column): (usize, &tokio_postgres::Column)| match *column.type_() {
            Type::INT8 => row.try_get(index).map(Cell::Integer),
            _ => row.try_get(index).map(Cell::Text),
        };
        rows.push(Row {
            columns: Arc::clone(columns.get_or_insert_with(names)),
            cells: row
                .columns()
                .iter()
                .enumerate()
                .map(cell)
                .collect::<Sent<_>>()?,
        });
    }
    if !merged.is_numbered {
        let changed = found
            .rows_affected()
            .filter(|_| merged.count == 1)
            .unwrap_or(0);
        return Ok(vec![Done { rows, changed }; merged.count]);
    }
    let mut done = vec![Done::default(); merged.count];
    for mut row in rows {
        if let Some(Cell::Integer(Some(number))) = row.cells.pop()
            && let Some(own) = done.get_mut(number as usize - 1)
        {
            own.rows.push(row);
        }
    }
    Ok(done)
}
