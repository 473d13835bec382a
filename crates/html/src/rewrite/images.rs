//! Gives a lazy image the address that its `<picture>` has, or its copy in `<noscript>`.

use ego_tree::NodeId;
use html5ever::{Attribute, QualName, local_name as tag, ns};

use crate::{
    dom::{Content, Dom, Edit, Node, element, is, is_blank},
    links::image_address,
};

/// How many children or siblings are looked at.
const MAX_NEAR: usize = 32;

/// `id` is a `<picture>` or a `<noscript>`.
pub fn complete(dom: &mut Dom, id: NodeId) {
    let node = dom.node(id);
    let is_image = |node: &Node| is(*node, &tag!("img"));
    let parts = || node.children().take(MAX_NEAR).filter(|child| !is_blank(*child));
    let is_copy = is(node, &tag!("noscript"));
    let image = if is_copy {
        let before = node.prev_siblings().take(MAX_NEAR).find(|before| !is_blank(*before));
        before.filter(|before| is_image(before) && parts().count() == 1 && parts().all(|part| is_image(&part)))
    } else {
        parts().find(is_image)
    };
    let Some(image) = image else { return };
    let Some(address) = parts().filter_map(element).find_map(image_address) else { return };
    let (image, own) = (image.id(), element(image).and_then(image_address));
    if is_copy && own.as_ref().is_none_or(|own| *own == address) {
        dom.remove(id);
    }
    if let (None, Content::Element(image)) = (own, dom.node_mut(image).value()) {
        image.attributes.retain(|attribute| attribute.name.local != tag!("src"));
        image.attributes.push(Attribute { name: QualName::new(None, ns!(), tag!("src")), value: address.into() });
    }
}
