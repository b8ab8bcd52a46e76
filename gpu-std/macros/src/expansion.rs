//! What `#[kernel]` writes: entry points for the GPU, and for the host a module with `call` and `bind`.

use crate::instances::{Instance, Lists};
use crate::parameters::Parameter;
use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{Error, Ident, ItemFn, Result, ReturnType, Signature, WherePredicate};

pub fn expand(lists: &Lists, function: &ItemFn) -> Result<TokenStream> {
    let (visibility, name) = (&function.vis, &function.sig.ident);
    let kernel = Kernel::new(lists, &function.sig)?;
    let entry_points = kernel.instances.iter().map(|instance| kernel.entry_point(instance));
    let allowed = function.attrs.iter().filter(|attribute| attribute.path().is_ident("allow"));
    let allowed = quote!(#(#allowed)*);

    let signature = syn::parse2(seen_from_child(function.sig.to_token_stream()))?;
    let in_module = Kernel::new(lists, &signature)?;
    let is_stage =
        signature.unsafety.is_none() && kernel.parameters.iter().all(Parameter::is_value);
    let (call, bind) = (in_module.call(), is_stage.then(|| in_module.bind()));
    let (root, module_doc) = (&kernel.root, format!("The compiled instances of [`{name}()`]."));
    let arguments = &kernel.instances[0].arguments;
    Ok(quote! {
        #[inline(always)]
        #function

        #[cfg(target_os = "cuda")]
        #allowed
        const _: () = { #(#entry_points)* };

        #[cfg(not(target_os = "cuda"))]
        #[doc = #module_doc]
        #[allow(unused_imports, clippy::too_many_arguments, reason = "the kernel itself is linted")]
        #allowed
        #visibility mod #name {
            use super::*;

            const fn ptx_of_crate() -> &'static &'static str {
                use #root::launch::absent::*;
                { use crate::*; &PTX }
            }

            // The GPU's build exports the kernel, so it is not dead code even if the host never calls it.
            const _: () = _ = (super::#name::<#(#arguments),*>, ptx_of_crate);

            #call
            #bind
        }
    })
}

/// The same code as a child module must write it, with one more `super` at the start of each path.
fn seen_from_child(tokens: TokenStream) -> TokenStream {
    let mut is_within_path = false;
    let rewrite = |token: TokenTree| match token {
        TokenTree::Ident(word) if word == "super" && !is_within_path => {
            is_within_path = true;
            quote!(super::#word)
        }
        TokenTree::Group(group) => {
            let mut rewritten = Group::new(group.delimiter(), seen_from_child(group.stream()));
            rewritten.set_span(group.span());
            rewritten.into_token_stream()
        }
        other => {
            is_within_path &= matches!(other.to_string().as_str(), ":" | "super");
            other.into()
        }
    };
    tokens.into_iter().map(rewrite).collect()
}

struct Kernel<'a> {
    signature: &'a Signature,
    lists: &'a Lists,
    parameters: Vec<Parameter<'a>>,
    instances: Vec<Instance>,
    /// The path of gpu-std, which its user may have renamed.
    root: TokenStream,
}

impl<'a> Kernel<'a> {
    fn new(lists: &'a Lists, signature: &'a Signature) -> Result<Self> {
        if let ReturnType::Type(_, result) = &signature.output {
            return Err(Error::new_spanned(result, "a kernel returns nothing; write to a buffer"));
        }
        let root = match crate_name("gpu-std") {
            Ok(FoundCrate::Name(name)) => format_ident!("{name}"),
            _ => format_ident!("gpu_std"),
        };
        let inputs = signature.inputs.iter().enumerate();
        Ok(Self {
            signature,
            lists,
            parameters: inputs.map(Parameter::new).collect::<Result<_>>()?,
            instances: lists.instances(signature)?,
            root: quote!(::#root),
        })
    }

    fn bounds(&self) -> impl Iterator<Item = &WherePredicate> {
        self.signature.generics.where_clause.iter().flat_map(|clause| &clause.predicates)
    }

    fn names(&self) -> Vec<&Ident> {
        self.parameters.iter().map(|parameter| &parameter.name).collect()
    }

    /// The names and the types of the entry point's parameters.
    fn carriers(&self) -> (Vec<Ident>, Vec<TokenStream>) {
        self.parameters.iter().flat_map(Parameter::carriers).unzip()
    }

    /// The function that becomes a PTX `.entry`.
    fn entry_point(&self, instance: &Instance) -> TokenStream {
        let (root, kernel) = (&self.root, &self.signature.ident);
        let Instance { name, arguments, aliases, .. } = instance;
        let (names, types) = self.carriers();
        let values = self.parameters.iter().map(Parameter::value);
        quote! {
            // The builder sets this for one crate, and not for the crates of kernels that it uses.
            #[cfg(ptx_entry_points)]
            #[allow(improper_ctypes_definitions, improper_gpu_kernel_arg, unknown_lints, clippy::too_many_arguments)]
            const _: () = {
                use #root::nvvm_internal;
                #aliases

                #[#root::rust_cuda_kernel]
                unsafe fn #name(#(#names: #types),*) {
                    unsafe { self::#kernel::<#(#arguments),*>(#(#values),*) }
                }
            };
        }
    }

    /// The function that gives the kernel its arguments for a launch.
    fn call(&self) -> TokenStream {
        let (root, signature) = (&self.root, self.signature);
        let (kernel, generics) = (&signature.ident, &signature.generics.params);
        let (_, generic_names, _) = signature.generics.split_for_impl();
        let turbofish = generic_names.as_turbofish();
        let bounds: Vec<_> = self.bounds().collect();
        let type_names = signature.generics.type_params().map(|parameter| &parameter.ident);
        let entries = self.instances.iter().map(|Instance { name, arguments, .. }| {
            quote! {
                impl #root::launch::Instance for KernelInstance<#(#arguments),*> {
                    const ENTRY: &'static str = stringify!(#name);
                }
            }
        });
        let (names, (carriers, carrier_types)) = (self.names(), self.carriers());
        let passed_as = self.parameters.iter().map(|parameter| parameter.passed_as(root));
        let values = self.parameters.iter().map(Parameter::value);
        quote! {
            #[doc(hidden)]
            pub struct KernelInstance<#generics>(::core::marker::PhantomData<(#(#type_names,)*)>)
            where #(#bounds),*;
            #(#entries)*

            /// The kernel with these arguments, for `Stream::launch`.
            pub fn call<'buffers, #generics>(
                #(#names: impl #root::launch::Pass<'buffers, #passed_as>),*
            ) -> #root::launch::Invocation<'buffers>
            where
                KernelInstance #generic_names: #root::launch::Instance,
                #(#bounds),*
            {
                #root::launch::Invocation::new::<KernelInstance #generic_names, _>(
                    ptx_of_crate(),
                    [#((stringify!(#names), #root::launch::Pass::pass(#names))),*],
                    |mut _parameters| unsafe {
                        #(let #carriers: #carrier_types = _parameters.take();)*
                        super::#kernel #turbofish(#(#values),*)
                    },
                )
            }
        }
    }

    /// The function that makes a call of a stage for a recipe, and the lists of its constants.
    fn bind(&self) -> TokenStream {
        let (root, generics, names) = (&self.root, &self.signature.generics, self.names());
        let types = self.parameters.iter().map(|parameter| parameter.declared);
        let descriptors = self.instances.iter().map(|instance| self.descriptor(instance));
        let type_parameters = generics.type_params();
        let type_names = generics.type_params().map(|parameter| &parameter.ident);
        let constants: Vec<_> = generics.const_params().map(|c| &c.ident).collect();
        // Here a constant is an argument, so no bound can name it.
        let bounds = self.bounds().filter(|bound| {
            let text = bound.to_token_stream().to_string();
            let mut words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
            !words.any(|word| constants.iter().any(|constant| *constant == word))
        });
        let constant_values = constants.iter().map(|constant| self.lists.values(constant));
        let constant_arguments: Vec<_> =
            constants.iter().map(|c| format_ident!("{}", c.to_string().to_lowercase())).collect();
        quote! {
            #(
                /// The values of this constant for which there is an instance.
                pub const #constants: &[usize] = &[#(#constant_values),*];
            )*

            /// A call of the stage, for a recipe: its constants first, then its arguments.
            ///
            /// # Panics
            /// If the stage lists no instance for these types and constants.
            pub fn bind<#(#type_parameters),*>(
                #(#constant_arguments: usize,)*
                #(#names: impl #root::stage::Bind<#types>),*
            ) -> #root::stage::Call where #(#bounds),* {
                static INSTANCES: &[#root::stage::Stage] = &[#(#descriptors),*];
                let types = [#(::core::any::TypeId::of::<#type_names>()),*];
                let constants = [#(#constant_arguments),*];
                #root::stage::Call::new(INSTANCES, &types, &constants, [#(#names.bind()),*])
            }
        }
    }

    /// The `Stage` through which the host finds the instance's PTX, or runs it in the simulator.
    fn descriptor(&self, instance: &Instance) -> TokenStream {
        let (root, stage) = (&self.root, &self.signature.ident);
        let Instance { name, arguments, types, constants, .. } = instance;
        let unpack = self.parameters.iter().map(|_| quote!(_arguments.take()));
        quote! {
            #root::stage::Stage {
                name: stringify!(#name),
                types: &[#(::core::any::TypeId::of::<#types>()),*],
                constants: &[#(#constants),*],
                module: ptx_of_crate(),
                simulate: |mut _arguments| super::#stage::<#(#arguments),*>(#(#unpack),*),
            }
        }
    }
}
