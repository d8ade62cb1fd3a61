//! `#[wire]`: one definition gives serde, the validator's shape, JSON Schema and TypeScript.
//!
//! Only `grove-contracts` uses it, so the generated code names that crate as `crate`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Attribute, Data, DataEnum, DeriveInput, Fields, LitStr, Path, parse_macro_input};

/// Declares a wire type.
///
/// - `strict` refuses unknown keys.
/// - `tag = "kind"` makes an enum a tagged union; `untagged` picks the variant by its first key.
/// - `rule = function` checks what spans several fields, once each field has passed.
///
/// Any other enum is a set of snake-case words.
#[proc_macro_attribute]
pub fn wire(arguments: proc_macro::TokenStream, item: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let mut options = Options::default();
    let parser = syn::meta::parser(|meta| {
        match meta.path.require_ident()?.to_string().as_str() {
            "strict" => options.strict = true,
            "untagged" => options.untagged = true,
            "tag" => options.tag = Some(meta.value()?.parse()?),
            "rule" => options.rule = Some(meta.value()?.parse()?),
            _ => return Err(meta.error("expected strict, untagged, tag or rule")),
        }
        Ok(())
    });
    parse_macro_input!(arguments with parser);
    expand(&options, &parse_macro_input!(item as DeriveInput)).unwrap_or_else(|e| e.to_compile_error()).into()
}

#[derive(Default)]
struct Options {
    strict: bool,
    untagged: bool,
    tag: Option<LitStr>,
    rule: Option<Path>,
}

fn expand(options: &Options, item: &DeriveInput) -> syn::Result<TokenStream> {
    let ident = &item.ident;
    let name = ident.to_string();
    let (attributes, shape, methods) = match (&item.data, &options.tag) {
        (Data::Struct(data), _) => {
            let object = object(options, &name, None, &data.fields)?;
            (quote!(), quote!(Object(#object)), quote!())
        }
        (Data::Enum(data), Some(tag)) => {
            let words = words(data);
            let objects = (data.variants.iter())
                .map(|variant| object(options, &name, Some(tag), &variant.fields))
                .collect::<syn::Result<Vec<_>>>()?;
            let shape = quote!(Tagged { name: #name, tag: #tag, variants: &[#((#words, #objects)),*] });
            (quote!(#[serde(tag = #tag, rename_all = "snake_case")]), shape, quote!())
        }
        (Data::Enum(data), None) if options.untagged => {
            let types = data.variants.iter().flat_map(|variant| &variant.fields).map(|field| &field.ty);
            let shape = quote!(Either { name: #name, variants: &[#(<#types as crate::Wire>::SHAPE),*] });
            (quote!(#[serde(untagged)]), shape, quote!())
        }
        (Data::Enum(data), None) => {
            let words = words(data);
            let attributes = quote! {
                #[derive(Copy, Eq, Hash, PartialOrd, Ord)]
                #[serde(rename_all = "snake_case")]
            };
            (attributes, quote!(Word { name: #name, words: &[#(#words),*] }), word_methods(item, data))
        }
        (Data::Union(_), _) => return Err(syn::Error::new_spanned(ident, "a union cannot cross the wire")),
    };
    let strict = options.strict.then(|| quote!(#[serde(deny_unknown_fields)]));
    Ok(quote! {
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
        #[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
        #attributes
        #strict
        #item

        impl crate::Wire for #ident {
            const SHAPE: &'static crate::shape::Shape = &crate::shape::Shape::#shape;
        }

        #methods
    })
}

fn object(options: &Options, name: &str, tag: Option<&LitStr>, fields: &Fields) -> syn::Result<TokenStream> {
    let tag = tag.map(|tag| quote!(crate::shape::Field::of::<String>(#tag, false),));
    let fields = fields.iter().map(|field| {
        let serde = SerdeField::read(&field.attrs)?;
        let ident = field.ident.as_ref().ok_or_else(|| syn::Error::new_spanned(field, "name this field"))?;
        let key = serde.rename.unwrap_or_else(|| ident.to_string());
        let (ty, defaulted) = (&field.ty, serde.defaulted);
        Ok(quote!(crate::shape::Field::of::<#ty>(#key, #defaulted)))
    });
    let fields = fields.collect::<syn::Result<Vec<_>>>()?;
    let strict = options.strict;
    let rule = match &options.rule {
        Some(rule) => quote!(Some(|json| crate::shape::apply_rule(json, #rule))),
        None => quote!(None),
    };
    Ok(
        quote!(&crate::shape::Object { name: #name, strict: #strict, fields: &[#tag #(#fields),*], rule: #rule }),
    )
}

/// The serde options that change what a field accepts.
#[derive(Default)]
struct SerdeField {
    rename: Option<String>,
    defaulted: bool,
}

impl SerdeField {
    fn read(attributes: &[Attribute]) -> syn::Result<Self> {
        let mut field = Self::default();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("serde")) {
            attribute.parse_nested_meta(|meta| {
                let value = meta.value().and_then(|value| value.parse::<LitStr>()).ok();
                match meta.path.require_ident()?.to_string().as_str() {
                    "default" => field.defaulted = true,
                    "rename" => field.rename = value.map(|value| value.value()),
                    "skip_serializing_if" => {}
                    _ => return Err(meta.error("the validator does not follow this serde option")),
                }
                Ok(())
            })?;
        }
        Ok(field)
    }
}

fn words(data: &DataEnum) -> Vec<String> {
    let snake_case = |name: String| {
        let mut word = String::new();
        for letter in name.chars() {
            if letter.is_uppercase() && !word.is_empty() {
                word.push('_');
            }
            word.push(letter.to_ascii_lowercase());
        }
        word
    };
    data.variants.iter().map(|variant| snake_case(variant.ident.to_string())).collect()
}

fn word_methods(item: &DeriveInput, data: &DataEnum) -> TokenStream {
    let ident = &item.ident;
    let words = words(data);
    let variants: Vec<_> = data.variants.iter().map(|variant| &variant.ident).collect();
    quote! {
        impl #ident {
            /// Every value, in declaration order.
            pub const ALL: &'static [Self] = &[#(Self::#variants),*];

            /// The word on the wire.
            pub const fn as_str(self) -> &'static str {
                match self { #(Self::#variants => #words),* }
            }
        }

        impl std::fmt::Display for #ident {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.as_str())
            }
        }

        impl std::str::FromStr for #ident {
            type Err = crate::Fault;

            fn from_str(word: &str) -> Result<Self, Self::Err> {
                let found = Self::ALL.iter().copied().find(|value| value.as_str() == word);
                found.ok_or_else(|| crate::Fault::not_one_of([#(#words),*].into_iter()))
            }
        }
    }
}
