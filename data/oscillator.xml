<?xml version="1.0" encoding="UTF-8"?>
<!-- The circadian oscillator of Vilar, Kueh, Barkai and Leibler (2002). Its period is about 24 hours. -->
<sbml xmlns="http://www.sbml.org/sbml/level3/version2/core" level="3" version="2">
  <model id="oscillator" name="The circadian oscillator of Vilar and others (2002)" substanceUnits="item" extentUnits="item" timeUnits="hour">
    <listOfUnitDefinitions>
      <unitDefinition id="hour">
        <listOfUnits><unit kind="second" exponent="1" scale="0" multiplier="3600"/></listOfUnits>
      </unitDefinition>
    </listOfUnitDefinitions>
    <listOfCompartments>
      <compartment id="cell" constant="true"/>
    </listOfCompartments>
    <listOfSpecies>
      <species id="Da" name="activator gene" initialAmount="1" compartment="cell" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="Dr" name="repressor gene" initialAmount="1" compartment="cell" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="Dpa" name="activator gene, bound" initialAmount="0" compartment="cell" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="Dpr" name="repressor gene, bound" initialAmount="0" compartment="cell" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="Ma" name="activator mRNA" initialAmount="0" compartment="cell" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="Mr" name="repressor mRNA" initialAmount="0" compartment="cell" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="A" name="activator" initialAmount="0" compartment="cell" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="R" name="repressor" initialAmount="0" compartment="cell" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="C" name="complex of A and R" initialAmount="0" compartment="cell" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
    </listOfSpecies>
    <listOfParameters>
      <parameter id="gamma_a" name="binding of A to its own gene" value="1" constant="true"/>
      <parameter id="theta_a" name="release of A from its own gene" value="50" constant="true"/>
      <parameter id="gamma_r" name="binding of A to the repressor gene" value="1" constant="true"/>
      <parameter id="theta_r" name="release of A from the repressor gene" value="100" constant="true"/>
      <parameter id="alpha_a" name="basal transcription of A" value="50" constant="true"/>
      <parameter id="alpha_pa" name="activated transcription of A" value="500" constant="true"/>
      <parameter id="alpha_r" name="basal transcription of R" value="0.01" constant="true"/>
      <parameter id="alpha_pr" name="activated transcription of R" value="50" constant="true"/>
      <parameter id="beta_a" name="translation of A" value="50" constant="true"/>
      <parameter id="beta_r" name="translation of R" value="5" constant="true"/>
      <parameter id="gamma_c" name="binding of A to R" value="2" constant="true"/>
      <parameter id="delta_ma" name="decay of the mRNA of A" value="10" constant="true"/>
      <parameter id="delta_mr" name="decay of the mRNA of R" value="0.5" constant="true"/>
      <parameter id="delta_a" name="decay of A, free or in the complex" value="1" constant="true"/>
      <parameter id="delta_r" name="decay of R" value="0.2" constant="true"/>
    </listOfParameters>
    <listOfReactions>
      <reaction id="bind_Da" reversible="false">
        <listOfReactants>
          <speciesReference species="A" stoichiometry="1" constant="true"/>
          <speciesReference species="Da" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="Dpa" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML"><apply><times/><ci>gamma_a</ci><ci>A</ci><ci>Da</ci></apply></math>
        </kineticLaw>
      </reaction>
      <reaction id="release_Da" reversible="false">
        <listOfReactants>
          <speciesReference species="Dpa" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="A" stoichiometry="1" constant="true"/>
          <speciesReference species="Da" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML"><apply><times/><ci>theta_a</ci><ci>Dpa</ci></apply></math>
        </kineticLaw>
      </reaction>
      <reaction id="bind_Dr" reversible="false">
        <listOfReactants>
          <speciesReference species="A" stoichiometry="1" constant="true"/>
          <speciesReference species="Dr" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="Dpr" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML"><apply><times/><ci>gamma_r</ci><ci>A</ci><ci>Dr</ci></apply></math>
        </kineticLaw>
      </reaction>
      <reaction id="release_Dr" reversible="false">
        <listOfReactants>
          <speciesReference species="Dpr" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="A" stoichiometry="1" constant="true"/>
          <speciesReference species="Dr" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML"><apply><times/><ci>theta_r</ci><ci>Dpr</ci></apply></math>
        </kineticLaw>
      </reaction>
      <reaction id="transcribe_Da" reversible="false">
        <listOfReactants>
          <speciesReference species="Da" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="Da" stoichiometry="1" constant="true"/>
          <speciesReference species="Ma" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML"><apply><times/><ci>alpha_a</ci><ci>Da</ci></apply></math>
        </kineticLaw>
      </reaction>
      <reaction id="transcribe_Dpa" reversible="false">
        <listOfReactants>
          <speciesReference species="Dpa" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="Dpa" stoichiometry="1" constant="true"/>
          <speciesReference species="Ma" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML"><apply><times/><ci>alpha_pa</ci><ci>Dpa</ci></apply></math>
        </kineticLaw>
      </reaction>
      <reaction id="transcribe_Dr" reversible="false">
        <listOfReactants>
          <speciesReference species="Dr" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="Dr" stoichiometry="1" constant="true"/>
          <speciesReference species="Mr" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML"><apply><times/><ci>alpha_r</ci><ci>Dr</ci></apply></math>
        </kineticLaw>
      </reaction>
      <reaction id="transcribe_Dpr" reversible="false">
        <listOfReactants>
          <speciesReference species="Dpr" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="Dpr" stoichiometry="1" constant="true"/>
          <speciesReference species="Mr" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML"><apply><times/><ci>alpha_pr</ci><ci>Dpr</ci></apply></math>
        </kineticLaw>
      </reaction>
      <reaction id="translate_A" reversible="false">
        <listOfReactants>
          <speciesReference species="Ma" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="Ma" stoichiometry="1" constant="true"/>
          <speciesReference species="A" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML"><apply><times/><ci>beta_a</ci><ci>Ma</ci></apply></math>
        </kineticLaw>
      </reaction>
      <reaction id="translate_R" reversible="false">
        <listOfReactants>
          <speciesReference species="Mr" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="Mr" stoichiometry="1" constant="true"/>
          <speciesReference species="R" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML"><apply><times/><ci>beta_r</ci><ci>Mr</ci></apply></math>
        </kineticLaw>
      </reaction>
      <reaction id="bind_C" reversible="false">
        <listOfReactants>
          <speciesReference species="A" stoichiometry="1" constant="true"/>
          <speciesReference species="R" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="C" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML"><apply><times/><ci>gamma_c</ci><ci>A</ci><ci>R</ci></apply></math>
        </kineticLaw>
      </reaction>
      <reaction id="decay_C" reversible="false">
        <listOfReactants>
          <speciesReference species="C" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="R" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML"><apply><times/><ci>delta_a</ci><ci>C</ci></apply></math>
        </kineticLaw>
      </reaction>
      <reaction id="decay_Ma" reversible="false">
        <listOfReactants>
          <speciesReference species="Ma" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML"><apply><times/><ci>delta_ma</ci><ci>Ma</ci></apply></math>
        </kineticLaw>
      </reaction>
      <reaction id="decay_Mr" reversible="false">
        <listOfReactants>
          <speciesReference species="Mr" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML"><apply><times/><ci>delta_mr</ci><ci>Mr</ci></apply></math>
        </kineticLaw>
      </reaction>
      <reaction id="decay_A" reversible="false">
        <listOfReactants>
          <speciesReference species="A" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML"><apply><times/><ci>delta_a</ci><ci>A</ci></apply></math>
        </kineticLaw>
      </reaction>
      <reaction id="decay_R" reversible="false">
        <listOfReactants>
          <speciesReference species="R" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML"><apply><times/><ci>delta_r</ci><ci>R</ci></apply></math>
        </kineticLaw>
      </reaction>
    </listOfReactions>
  </model>
</sbml>
