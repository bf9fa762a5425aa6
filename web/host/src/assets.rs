//! The runtime's files: listed in the site's manifest, checked by hash and kept in the browser's cache.

use std::cell::RefCell;
use std::collections::BTreeMap;

use futures::future::try_join_all;
use kindling_protocol::Blob;
use serde::Deserialize;
use wasm_bindgen::JsCast;
use web_sys::{Cache, RequestCache, RequestInit, Response, Url};

use crate::fetch::{body, describe, resolve, send};

const MANIFEST_VERSION: u32 = 1;

#[derive(Deserialize)]
struct Manifest {
    version: u32,
    assets: BTreeMap<String, Asset>,
}

#[derive(Deserialize)]
struct Asset {
    /// A gzip file in the manifest's folder.
    file: String,
    /// Of that file, in the form of Subresource Integrity.
    integrity: String,
    compressed: u64,
    size: u64,
}

pub struct Assets {
    folder: String,
    assets: BTreeMap<String, Asset>,
    /// `None` where storage is denied.
    cache: Option<Cache>,
    received: RefCell<BTreeMap<String, u64>>,
}

impl Assets {
    pub async fn open(site: &str) -> Result<Assets, String> {
        let folder = format!("{site}runtime/");
        let manifest = read_manifest(&folder).await.map_err(|cause| failure("the list of its files", &cause))?;
        if manifest.version != MANIFEST_VERSION {
            return Err("This site has been updated. Reload the page.".into());
        }
        let cache = open_cache(&folder).await;
        let assets = Assets { folder, assets: manifest.assets, cache, received: RefCell::default() };
        assets.forget_old_versions().await;
        Ok(assets)
    }

    pub fn sizes(&self) -> BTreeMap<String, u64> {
        self.assets.iter().map(|(name, asset)| (name.clone(), asset.size)).collect()
    }

    /// The share of the bytes under this prefix that has arrived.
    pub fn share_received(&self, prefix: &str) -> f64 {
        let received = self.received.borrow();
        let wanted = || self.assets.iter().filter(|(name, _)| name.starts_with(prefix));
        let done: u64 = wanted().filter_map(|(name, _)| received.get(name)).sum();
        done as f64 / wanted().map(|(_, asset)| asset.compressed).sum::<u64>().max(1) as f64
    }

    pub async fn get(&self, name: &str) -> Result<Blob, String> {
        gunzip(&self.compressed(name, &|| ()).await?.0).await.map(Blob)
    }

    pub async fn download_all(&self, on_progress: impl Fn(f64)) -> Result<(), String> {
        let report = || on_progress(self.share_received(""));
        try_join_all(self.assets.keys().map(|name| self.compressed(name, &report))).await?;
        let cache = self.cache.as_ref().ok_or("This browser does not let the site store files.")?;
        for asset in self.assets.values() {
            cached(cache, &self.url(asset)).await.ok_or("The browser's storage is full.")?;
        }
        Ok(())
    }

    /// The asset as gzip. The sandbox unpacks it, which keeps that work off the page's thread.
    pub async fn compressed(&self, name: &str, on_progress: &dyn Fn()) -> Result<Blob, String> {
        let asset = self.assets.get(name).ok_or_else(|| format!("This site has no file named {name}."))?;
        let report = |bytes| {
            self.received.borrow_mut().insert(name.to_owned(), bytes);
            on_progress();
        };
        let url = self.url(asset);
        if let Some(cache) = &self.cache
            && let Some(blob) = cached(cache, &url).await
            && is_intact(&blob, asset).await
        {
            report(asset.compressed);
            return Ok(Blob(blob));
        }
        let blob = download(&url, asset, &report).await.map_err(|cause| failure(name, &cause))?;
        if let Some(cache) = &self.cache
            && let Ok(response) = Response::new_with_opt_blob(Some(&blob))
        {
            // Full storage only costs another download next time.
            resolve::<js_sys::Object>(cache.put_with_str(&url, &response)).await.ok();
        }
        Ok(Blob(blob))
    }

    fn url(&self, asset: &Asset) -> String {
        format!("{}{}", self.folder, asset.file)
    }

    async fn forget_old_versions(&self) {
        let Some(cache) = &self.cache else { return };
        for request in resolve::<js_sys::Array>(cache.keys()).await.unwrap_or_default() {
            let url = request.unchecked_into::<web_sys::Request>().url();
            if !self.assets.values().any(|asset| self.url(asset) == url) {
                drop(cache.delete_with_str(&url));
            }
        }
    }
}

fn failure(what: &str, cause: &str) -> String {
    format!("Kindling could not download {what}: {cause}. Check the connection and run again, or reload the page.")
}

async fn read_manifest(folder: &str) -> Result<Manifest, String> {
    let options = RequestInit::new();
    options.set_cache(RequestCache::NoCache);
    let response = send(&format!("{folder}manifest.json"), &options).await?;
    let json = resolve(response.json().map_err(describe)?).await?;
    kindling_protocol::decode(json).map_err(|error| error.to_string())
}

async fn open_cache(folder: &str) -> Option<Cache> {
    let caches = web_sys::window()?.caches().ok().filter(|caches| !caches.is_undefined())?;
    resolve(caches.open(&format!("kindling {folder}"))).await.ok()
}

async fn cached(cache: &Cache, url: &str) -> Option<web_sys::Blob> {
    let found: Response = resolve::<js_sys::Object>(cache.match_with_str(url)).await.ok()?.dyn_into().ok()?;
    resolve(found.blob().ok()?).await.ok()
}

async fn download(url: &str, asset: &Asset, on_progress: &dyn Fn(u64)) -> Result<web_sys::Blob, String> {
    let options = RequestInit::new();
    // The HTTP cache would keep a damaged copy, and a good one twice.
    options.set_cache(RequestCache::NoStore);
    let blob = body(&send(url, &options).await?, on_progress).await?;
    if is_intact(&blob, asset).await { Ok(blob) } else { Err("it arrived damaged".into()) }
}

/// `fetch` checks hashes on plain HTTP too, where `crypto.subtle` is missing. On the download itself it would hide
/// the progress.
async fn is_intact(blob: &web_sys::Blob, asset: &Asset) -> bool {
    let Ok(url) = Url::create_object_url_with_blob(blob) else { return false };
    let options = RequestInit::new();
    options.set_integrity(&asset.integrity);
    let checked = send(&url, &options).await;
    Url::revoke_object_url(&url).ok();
    checked.is_ok()
}

async fn gunzip(blob: &web_sys::Blob) -> Result<web_sys::Blob, String> {
    use wasm_bindgen::prelude::wasm_bindgen;
    #[wasm_bindgen]
    extern "C" {
        #[wasm_bindgen(extends = web_sys::ReadableWritablePair)]
        type DecompressionStream;
        #[wasm_bindgen(constructor)]
        fn new(format: &str) -> DecompressionStream;
    }
    let stream = blob.stream().pipe_through(&DecompressionStream::new("gzip"));
    let response = Response::new_with_opt_readable_stream(Some(&stream)).map_err(describe)?;
    resolve(response.blob().map_err(describe)?).await
}
