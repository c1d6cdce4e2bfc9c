//! An upstream that records each request as it comes over the socket, and answers as it is told.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, mpsc};

/// How much of a body is kept.
const KEPT: u64 = 1 << 20;

#[derive(Clone, Debug)]
pub struct Heard {
    /// As in `GET /a?b`.
    pub line: String,
    /// Their names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: String,
    pub bytes: u64,
    /// How many requests its connection had carried before.
    pub earlier: usize,
}

impl Heard {
    pub fn header(&self, name: &str) -> Option<&str> {
        let mut values = self.headers.iter().filter(|it| it.0 == name);
        let first = values.next();
        assert!(values.next().is_none(), "{name} came twice");
        first.map(|it| it.1.as_str())
    }
}

pub enum Reply {
    Bytes(Vec<u8>),
    /// These bytes, and then the connection ends.
    HangUp(&'static str),
    Silence,
    /// Each piece as the test gives it, and then the connection ends.
    Pieces(mpsc::Receiver<Vec<u8>>),
}

/// `headers` are whole lines.
pub fn reply(status: u16, headers: &str, body: impl AsRef<[u8]>) -> Reply {
    let head = format!(
        "HTTP/1.1 {status} X\r\n{headers}content-length: {}\r\n\r\n",
        body.as_ref().len()
    );
    Reply::Bytes([head.as_bytes(), body.as_ref()].concat())
}

pub fn json(status: u16, body: impl ToString) -> Reply {
    reply(
        status,
        "content-type: application/json\r\n",
        body.to_string(),
    )
}

/// An address on loopback that no other test has, so that it can be left and taken again.
pub fn free_address() -> SocketAddr {
    let own = Ipv4Addr::new(
        127,
        fastrand::u8(1..),
        fastrand::u8(..),
        fastrand::u8(1..255),
    );
    TcpListener::bind((own, 0)).unwrap().local_addr().unwrap()
}

pub fn serve(address: SocketAddr, answer: impl Fn(Heard) -> Reply + Send + Sync + 'static) {
    let (listener, answer) = (TcpListener::bind(address).unwrap(), Arc::new(answer));
    std::thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let answer = Arc::clone(&answer);
            std::thread::spawn(move || converse(socket, &*answer));
        }
    });
}

fn converse(socket: TcpStream, answer: &dyn Fn(Heard) -> Reply) -> io::Result<()> {
    let (mut reader, mut writer) = (BufReader::new(&socket), &socket);
    for earlier in 0.. {
        let mut lines = Vec::new();
        while lines.last().is_none_or(|it: &String| !it.is_empty()) {
            lines.push(
                reader
                    .by_ref()
                    .lines()
                    .next()
                    .ok_or(io::ErrorKind::UnexpectedEof)??,
            );
        }
        let headers = lines[1..].iter().filter_map(|it| it.split_once(": "));
        let headers =
            Vec::from_iter(headers.map(|(name, value)| (name.to_lowercase(), value.to_owned())));
        let stated = headers
            .iter()
            .find(|it| it.0 == "content-length")
            .map_or(0, |it| it.1.parse().unwrap());
        let (mut body, mut rest) = (Vec::new(), reader.by_ref().take(stated));
        let bytes = rest.by_ref().take(KEPT).read_to_end(&mut body)? as u64
            + io::copy(&mut rest, &mut io::sink())?;
        let (line, body) = (
            lines[0].replace(" HTTP/1.1", ""),
            String::from_utf8_lossy(&body).into(),
        );
        match answer(Heard {
            line,
            headers,
            body,
            bytes,
            earlier,
        }) {
            Reply::Bytes(bytes) => writer.write_all(&bytes)?,
            Reply::HangUp(text) => return writer.write_all(text.as_bytes()),
            Reply::Silence => return io::copy(&mut reader, &mut io::sink()).map(drop),
            Reply::Pieces(pieces) => return pieces.iter().try_for_each(|it| writer.write_all(&it)),
        }
    }
    Ok(())
}

#[derive(Clone)]
pub struct Recorder {
    pub address: SocketAddr,
    heard: Arc<Mutex<Vec<Heard>>>,
    replies: Arc<Mutex<VecDeque<Reply>>>,
}

impl Recorder {
    /// Nothing listens at its address yet.
    pub fn absent() -> Self {
        Self {
            address: free_address(),
            heard: Arc::default(),
            replies: Arc::default(),
        }
    }

    pub fn listening() -> Self {
        let recorder = Self::absent();
        recorder.listen();
        recorder
    }

    pub fn listen(&self) {
        let own = self.clone();
        serve(self.address, move |heard| {
            own.heard.lock().unwrap().push(heard);
            own.replies
                .lock()
                .unwrap()
                .pop_front()
                .unwrap_or_else(|| json(200, r#"{"id":1}"#))
        });
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Its next answers. After them it gives `{"id":1}`.
    pub fn will(&self, replies: impl IntoIterator<Item = Reply>) {
        self.replies.lock().unwrap().extend(replies);
    }

    /// What it has heard since it was last asked.
    pub fn take(&self) -> Vec<Heard> {
        std::mem::take(&mut self.heard.lock().unwrap())
    }

    #[track_caller]
    pub fn one(&self) -> Heard {
        let mut heard = self.take();
        assert_eq!(heard.len(), 1, "{heard:#?}");
        heard.remove(0)
    }
}
