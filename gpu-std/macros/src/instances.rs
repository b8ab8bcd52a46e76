//! Turns `T = [f32, f64], R = [2, 3]` into one instance for each combination.

use proc_macro2::{TokenStream, TokenTree};
use quote::{format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Error, GenericParam, Ident, Result, Signature, Token, Type, bracketed};

/// The values that each generic parameter takes.
pub struct Lists(Vec<(Ident, Vec<TokenTree>)>);

/// A kernel with a value for each of its generic parameters.
#[derive(Clone)]
pub struct Instance {
    /// The kernel's name followed by the values, as in `butterfly_f32_16`.
    pub name: Ident,
    pub arguments: Vec<TokenTree>,
    pub types: Vec<TokenTree>,
    pub constants: Vec<TokenTree>,
    /// Items that give the generic parameters' names their values.
    pub aliases: TokenStream,
}

impl Parse for Lists {
    fn parse(input: ParseStream) -> Result<Self> {
        fn list(input: ParseStream) -> Result<(Ident, Vec<TokenTree>)> {
            let name = input.parse()?;
            input.parse::<Token![=]>()?;
            let values;
            bracketed!(values in input);
            Ok((name, values.parse_terminated(TokenTree::parse, Token![,])?.into_iter().collect()))
        }
        Ok(Self(input.parse_terminated(list, Token![,])?.into_iter().collect()))
    }
}

impl Lists {
    pub fn values(&self, parameter: &Ident) -> &[TokenTree] {
        self.0.iter().find(|(name, _)| name == parameter).map_or(&[], |(_, values)| values)
    }

    pub fn instances(&self, stage: &Signature) -> Result<Vec<Instance>> {
        let mut instances = vec![Instance {
            name: stage.ident.clone(),
            arguments: Vec::new(),
            types: Vec::new(),
            constants: Vec::new(),
            aliases: TokenStream::new(),
        }];
        for parameter in &stage.generics.params {
            let (name, const_type) = match parameter {
                GenericParam::Type(parameter) => (&parameter.ident, None),
                GenericParam::Const(parameter) => (&parameter.ident, Some(&parameter.ty)),
                GenericParam::Lifetime(_) => {
                    return Err(Error::new_spanned(
                        parameter,
                        "a kernel takes no lifetime; leave it out",
                    ));
                }
            };
            let values = self.values(name);
            if values.is_empty() {
                let advice = format!("list the instances, as in `#[kernel({name} = [..])]`");
                return Err(Error::new_spanned(name, advice));
            }
            instances = instances
                .iter()
                .flat_map(|instance| {
                    values.iter().map(|value| instance.with(name, value, const_type))
                })
                .collect();
        }
        Ok(instances)
    }
}

impl Instance {
    fn with(&self, parameter: &Ident, value: &TokenTree, const_type: Option<&Type>) -> Self {
        let mut instance = self.clone();
        instance.name = format_ident!("{}_{}", self.name, value.to_string());
        instance.arguments.push(value.clone());
        if let Some(declared) = const_type {
            instance.constants.push(value.clone());
            instance
                .aliases
                .extend(quote!(#[allow(dead_code)] const #parameter: #declared = #value;));
        } else {
            instance.types.push(value.clone());
            instance.aliases.extend(quote!(#[allow(dead_code)] type #parameter = #value;));
        }
        instance
    }
}
