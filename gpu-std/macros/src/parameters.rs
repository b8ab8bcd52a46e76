//! What each parameter of a kernel is to its entry point, and to the host.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Error, FnArg, Ident, Pat, Result, Type};

pub struct Parameter<'a> {
    pub name: Ident,
    pub declared: &'a Type,
    kind: Kind<'a>,
}

enum Kind<'a> {
    Value,
    Pointer,
    Reference(&'a Type),
    Slice(&'a Type),
}

impl<'a> Parameter<'a> {
    pub fn new((number, input): (usize, &'a FnArg)) -> Result<Self> {
        let FnArg::Typed(typed) = input else {
            return Err(Error::new_spanned(input, "a kernel cannot be a method"));
        };
        let name = match &*typed.pat {
            Pat::Ident(pattern) => pattern.ident.clone(),
            _ => format_ident!("parameter_{number}"),
        };
        let kind = match ungrouped(&typed.ty) {
            Type::Reference(reference) if reference.mutability.is_some() => {
                let advice = "every thread would hold this `&mut`; take `Global<T>` or `*mut T`";
                return Err(Error::new_spanned(reference, advice));
            }
            Type::Reference(reference) => match ungrouped(&reference.elem) {
                Type::Slice(slice) => Kind::Slice(&slice.elem),
                Type::Path(path) if path.path.is_ident("str") => {
                    return Err(Error::new_spanned(reference, "take text as `&[u8]`"));
                }
                element => Kind::Reference(element),
            },
            Type::Ptr(_) => Kind::Pointer,
            _ => Kind::Value,
        };
        Ok(Self { name, declared: &typed.ty, kind })
    }

    /// Whether a stage could have it.
    pub fn is_value(&self) -> bool {
        matches!(self.kind, Kind::Value)
    }

    /// The parameters of the entry point that carry it.
    pub fn carriers(&self) -> Vec<(Ident, TokenStream)> {
        let Self { name, declared, .. } = self;
        match self.kind {
            Kind::Slice(element) => {
                vec![(name.clone(), quote!(*const #element)), (self.length(), quote!(usize))]
            }
            _ => vec![(name.clone(), quote!(#declared))],
        }
    }

    /// Its value, made from those.
    pub fn value(&self) -> TokenStream {
        let (name, length) = (&self.name, self.length());
        match self.kind {
            Kind::Slice(_) => quote!(::core::slice::from_raw_parts(#name, #length)),
            _ => quote!(#name),
        }
    }

    /// The type that the host's argument must `Pass` as.
    pub fn passed_as(&self, root: &TokenStream) -> TokenStream {
        let declared = self.declared;
        let passed = match self.kind {
            Kind::Slice(element) => quote!(#root::launch::Slice<#element>),
            Kind::Reference(element) => quote!(#root::launch::Reference<#element>),
            Kind::Value | Kind::Pointer => quote!(#declared),
        };
        quote!(<fn(&()) -> #passed as #root::launch::Unelided>::Type)
    }

    /// Its span keeps it apart from a parameter of the same name.
    fn length(&self) -> Ident {
        format_ident!("{}_len", self.name, span = Span::mixed_site())
    }
}

/// A type that came through a macro is wrapped in a group.
fn ungrouped(declared: &Type) -> &Type {
    match declared {
        Type::Group(group) => ungrouped(&group.elem),
        Type::Paren(parentheses) => ungrouped(&parentheses.elem),
        _ => declared,
    }
}
