//! Copies what the published templates are pinned to, when the project is published to a folder that never had it.

use std::collections::HashSet;
use std::rc::Rc;

use super::bundle::{Bundle, BundleObject, Phase};
use super::object_ref::ObjectRef;
use super::remote::ObjectState;
use crate::engine::TemplatePin;
use crate::limits;
use crate::problem::Problem;
use crate::store::{Address, ObjectStore, ReadOptions, S3};

impl Bundle<'_> {
    /// Adds each pinned script, and those of its helpers that the destination would otherwise lack.
    pub async fn add_template_pins(&mut self, pins: &[TemplatePin], s3: &Rc<S3>) -> Result<(), Problem> {
        let mut taken: HashSet<_> = self.objects.iter().map(|object| object.target.url()).collect();
        for TemplatePin { pinned, folder, is_https } in pins {
            let address = if *is_https { Address::Https(folder.clone()) } else { Address::S3(folder.clone()) };
            let from = ObjectStore::new(s3, address);
            let content_key = pinned.content().content_key();
            if from.url("") == self.destination.url("") || !taken.insert(self.destination.url(&content_key)) {
                continue;
            }
            self.template_pins.push(pinned.clone());
            self.add_copy(ObjectRef::new(&from, &content_key), &content_key, Phase::Content).await?;
            for helper in pinned.helpers() {
                let target = ObjectRef::new(&self.destination, &*helper.key);
                if taken.insert(target.url()) && !ObjectState::is_present(&target).await? {
                    // A later version of it may fetch files that are not among these.
                    let mut original = ObjectRef::new(&from, helper.content_key());
                    if !ObjectState::is_present(&original).await? {
                        original.key = helper.key.to_string();
                    }
                    self.add_copy(original, &helper.key, Phase::Scripts).await?;
                }
            }
        }
        Ok(())
    }

    async fn add_copy(&mut self, original: ObjectRef, key: &str, phase: Phase) -> Result<(), Problem> {
        let read = original.store.get(&original.key, ReadOptions::digest(limits::FETCHED_BYTES)).await;
        let found = read.map_err(|error| original.cannot("copy", "s3:GetObject", &error))?.fetched;
        self.objects.push(BundleObject::copy_of(original, &found, ObjectRef::new(&self.destination, key), phase));
        Ok(())
    }
}
