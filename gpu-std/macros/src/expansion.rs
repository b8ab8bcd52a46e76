//! What `#[kernel]` writes: entry points for the GPU, and for the host a module with `call` and `bind`.

use crate::instances::{Instance, Lists};
use crate::parameters::Parameter;
use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Error, Ident, ItemFn, Result, ReturnType};

pub struct Kernel<'a> {
    function: &'a ItemFn,
    lists: &'a Lists,
    parameters: Vec<Parameter<'a>>,
    instances: Vec<Instance>,
    /// The path of gpu-std, which its user may have renamed.
    root: TokenStream,
}

impl<'a> Kernel<'a> {
    pub fn new(lists: &'a Lists, function: &'a ItemFn) -> Result<Self> {
        if let ReturnType::Type(_, result) = &function.sig.output {
            return Err(Error::new_spanned(result, "a kernel returns nothing; write to a buffer"));
        }
        let root = match crate_name("gpu-std") {
            Ok(FoundCrate::Name(name)) => format_ident!("{name}"),
            _ => format_ident!("gpu_std"),
        };
        let inputs = function.sig.inputs.iter().enumerate();
        Ok(Self {
            function,
            lists,
            parameters: inputs.map(Parameter::new).collect::<Result<_>>()?,
            instances: lists.instances(&function.sig)?,
            root: quote!(::#root),
        })
    }

    pub fn expand(self) -> TokenStream {
        let function = self.function;
        let (visibility, name) = (&function.vis, &function.sig.ident);
        let entry_points = self.instances.iter().map(|instance| self.entry_point(instance));
        let is_stage =
            function.sig.unsafety.is_none() && self.parameters.iter().all(Parameter::is_value);
        let (call, bind) = (self.call(), is_stage.then(|| self.bind()));
        let module_doc = format!("The compiled instances of [`{name}()`].");
        quote! {
            #[inline(always)]
            #function

            #[cfg(target_os = "cuda")]
            const _: () = { #(#entry_points)* };

            #[cfg(not(target_os = "cuda"))]
            #[doc = #module_doc]
            #[allow(dead_code, non_snake_case, unused_imports, unused_unsafe, clippy::all, reason = "the kernel itself is linted")]
            #visibility mod #name {
                use super::*;

                #call
                #bind
            }
        }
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
        let (root, kernel) = (&self.root, &self.function.sig.ident);
        let Instance { name, arguments, aliases, .. } = instance;
        let (names, types) = self.carriers();
        let values = self.parameters.iter().map(Parameter::value);
        quote! {
            // The builder sets this for one crate, and not for the crates of kernels that it uses.
            #[cfg(ptx_entry_points)]
            #[allow(improper_ctypes_definitions, improper_gpu_kernel_arg, non_snake_case, unknown_lints, unused_unsafe, clippy::all)]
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
        let (root, signature) = (&self.root, &self.function.sig);
        let (kernel, generics) = (&signature.ident, &signature.generics.params);
        let (_, generic_names, _) = signature.generics.split_for_impl();
        let turbofish = generic_names.as_turbofish();
        let bounds = signature.generics.where_clause.iter().flat_map(|clause| &clause.predicates);
        let bounds: Vec<_> = bounds.collect();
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
                    { use #root::launch::absent::*; { use crate::*; PTX } },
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
        let (root, generics, names) = (&self.root, &self.function.sig.generics, self.names());
        let types = self.parameters.iter().map(|parameter| parameter.declared);
        let descriptors = self.instances.iter().map(|instance| self.descriptor(instance));
        let type_parameters = generics.type_params();
        let type_names = generics.type_params().map(|parameter| &parameter.ident);
        let constants: Vec<_> = generics.const_params().map(|c| &c.ident).collect();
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
            ) -> #root::stage::Call {
                static INSTANCES: &[#root::stage::Stage] = &[#(#descriptors),*];
                let types = [#(::core::any::TypeId::of::<#type_names>()),*];
                let constants = [#(#constant_arguments),*];
                #root::stage::Call::new(INSTANCES, &types, &constants, [#(#names.bind()),*])
            }
        }
    }

    /// The `Stage` through which the host finds the instance's PTX, or runs it in the simulator.
    fn descriptor(&self, instance: &Instance) -> TokenStream {
        let (root, stage) = (&self.root, &self.function.sig.ident);
        let Instance { name, arguments, types, constants, .. } = instance;
        let unpack = self.parameters.iter().map(|_| quote!(_arguments.take()));
        quote! {
            #root::stage::Stage {
                name: stringify!(#name),
                types: &[#(::core::any::TypeId::of::<#types>()),*],
                constants: &[#(#constants),*],
                module: &crate::PTX,
                simulate: |mut _arguments| super::#stage::<#(#arguments),*>(#(#unpack),*),
            }
        }
    }
}
