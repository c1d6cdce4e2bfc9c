//! Images: two actions that take files, make one, and log their steps for the receipt.

use hosting_api::images::{Handlers, OverlayError, OverlayInput, ResizeError, ResizeInput};
use hosting_api::runtime::{Artifact, Context, Problem, Recovery};
use hosting_api::types::Picture;

use crate::App;
use crate::pixels::{LONGEST_SIDE, Pixels};

/// More than the largest image takes with no compression.
const LARGEST_FILE: u64 = 160 << 20;

impl Handlers for App {
    async fn resize(&self, context: Context, input: ResizeInput) -> Result<Picture, ResizeError> {
        let image = read(&context, &input.image).await?;
        let image = image.ok_or(ResizeError::UnreadableImage)?;
        let width = input.width as usize;
        let in_proportion = (width * image.height / image.width).clamp(1, LONGEST_SIDE);
        let height = input.height.map_or(in_proportion, |it| it as usize);
        let resized = apart(move || image.resized(width, height)).await?;
        context.log(format!("Resized it to {width}x{height}."));
        Ok(write(&context, &input.label.unwrap_or_default(), resized).await?)
    }

    async fn overlay(
        &self,
        context: Context,
        input: OverlayInput,
    ) -> Result<Picture, OverlayError> {
        let image = read(&context, &input.image).await?;
        let top = read(&context, &input.overlay).await?;
        let (image, top) = image.zip(top).ok_or(OverlayError::UnreadableImage)?;
        let (x, y) = (input.x.unwrap_or(0), input.y.unwrap_or(0));
        let both = apart(move || image.under(&top, x as usize, y as usize)).await?;
        context.log(format!("Drew {} at {x},{y}.", input.overlay.label));
        Ok(write(&context, &input.label.unwrap_or_default(), both).await?)
    }

    /// Its only trace is a file that nobody was told of, and a repeat that makes the same file gets that one.
    async fn recover_resize(&self, _: Context) -> Result<Recovery<Picture>, Problem> {
        Ok(Recovery::Never)
    }

    async fn recover_overlay(&self, _: Context) -> Result<Recovery<Picture>, Problem> {
        Ok(Recovery::Never)
    }
}

/// `None` if the file is no image that fits.
async fn read(context: &Context, file: &Artifact) -> Result<Option<Pixels>, Problem> {
    if file.bytes > LARGEST_FILE {
        return Ok(None);
    }
    let content = context.read_artifact(file).await?;
    let image = apart(move || Pixels::decode(&content)).await?;
    if let Some(Pixels { width, height, .. }) = &image {
        context.log(format!("Read {}, {width}x{height}.", file.label));
    }
    Ok(image)
}

async fn write(context: &Context, label: &str, image: Pixels) -> Result<Picture, Problem> {
    let (width, height) = (image.width as i64, image.height as i64);
    let content = apart(move || image.encode()).await?;
    let content = content.map_err(Problem::internal)?;
    let image = context.create_artifact(label, "image/png", content).await?;
    context.log(format!("Wrote {}.", image.label));
    Ok(Picture {
        image,
        width,
        height,
    })
}

/// Work on pixels would hold up the other calls of its thread.
async fn apart<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Problem> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(Problem::internal)
}
